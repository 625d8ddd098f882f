/* The interactive side of --top: which page is shown, where the cursor is, and what keys do. */
#ifndef OUTPUT_TOP_BROWSER_H
#define OUTPUT_TOP_BROWSER_H

#include "output/top/rows.h"
#include "output/top/screen.h"

typedef struct Browser Browser;

/* Keys change `page`, which must outlive the browser. The caller may change it too. */
Browser *browser_new(Page *page);
void browser_free(Browser *browser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Browser, browser_free)

/* Draws the page as it is now on the open screen. `quit_hint` is what the foot says of the
 * q key. */
void browser_draw(Browser *browser, const char *quit_hint);

/* Acts on what was last drawn. False if the user wants to quit. */
bool browser_press(Browser *browser, Input input);

bool browser_is_paused(const Browser *browser);

#endif
