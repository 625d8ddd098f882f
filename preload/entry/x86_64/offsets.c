/* Holds offsets.h to the structures. There is no code here. */
#include "entry/x86_64/offsets.h"

#include "base/fork_wiped.h"
#include "entry/valued.h"
#include "stack/schedule.h"
#include "stack/site_cache.h"

#define SAME(left, right) _Static_assert((left) == (right), #left)

SAME(ENTRY_TARGET, offsetof(PatchedEntry, target));
SAME(ENTRY_FUNCTION, offsetof(PatchedEntry, function));
SAME(ENTRY_SLOT, offsetof(PatchedEntry, return_address));
SAME(STATE_INDEX, offsetof(PatchedState, index));
SAME(STATE_RETURNS, offsetof(PatchedState, returns));
SAME(STATE_STUB_BIAS, offsetof(PatchedState, stub_bias));
SAME(STATE_STUBS, offsetof(PatchedState, stubs));
SAME(THREAD_CURSOR, offsetof(Thread, cursor));
SAME(THREAD_FRAMES_LIMIT, offsetof(Thread, frames_limit));
SAME(THREAD_EPOCH, offsetof(Thread, epoch));
SAME(THREAD_SLOTS, offsetof(Thread, slots));
SAME(THREAD_FRAMES, offsetof(Thread, frames));
SAME(THREAD_WATCH, offsetof(Thread, watch));
SAME(THREAD_SEEN, offsetof(Thread, seen));
SAME(THREAD_CURRENT, offsetof(Thread, current));
SAME(FRAME_FUNCTION, offsetof(Frame, function));
SAME(FRAME_SITE, offsetof(Frame, site));
SAME(FRAME_RETURN_ADDRESS, offsetof(Frame, return_address));
SAME(FRAME_SP, offsetof(Frame, sp));
SAME(FRAME_VERDICT, offsetof(Frame, verdict));
SAME(FRAME_PATH, offsetof(Frame, path));
SAME(FRAME_TRAITS, offsetof(Frame, traits));
SAME(FRAME_TRAITS + 1, offsetof(Frame, traits.tail_calls));
SAME(FRAME_IS_DOUBTED, offsetof(Frame, traits.is_doubted));
SAME(FRAME_SIZE, sizeof(Frame));
SAME(CACHE_ROWS, offsetof(SiteCache, table.rows));
SAME(CACHE_SALT, offsetof(SiteCache, salt));
SAME(0, offsetof(TableRows, offset_mask));
SAME(ROWS_HASH, offsetof(TableRows, entries[0].key.hash));
SAME(ROWS_FIRST, offsetof(TableRows, entries[0].key.first));
SAME(ROWS_SECOND, offsetof(TableRows, entries[0].key.second));
SAME(ROWS_VALUE, offsetof(TableRows, entries[0].value));
SAME(ROWS_STEP, sizeof(TableEntry));
SAME(NODE_COUNT, offsetof(FtNode, count));
SAME(CACHE_COMMAND, offsetof(SiteCache, command));
SAME(HEADER_CONTROL, offsetof(FtFileHeader, control));
SAME(SCHEDULE_CLOCK, offsetof(Schedule, clock));
SAME(SCHEDULE_CLOCK_SEEN, offsetof(Schedule, clock_seen));
SAME(SCHEDULE_LETS_PASS, offsetof(Schedule, lets_pass));
SAME(NUMBER_OF_PATCHED, FRAME_PATCHED);
SAME(0, offsetof(ForkWiped, variant));
SAME(WIPED_HAS_VALUES, offsetof(ForkWiped, has_values));
SAME(VALUED_KEPT, offsetof(ValuedEntry, kept));
SAME(VALUED_ENTRY, offsetof(ValuedEntry, entry));
SAME(NUMBER_OF_XMM0, BASE_XMM0);
SAME(NUMBER_OF_SP, BASE_SP);
SAME(NUMBER_OF_SP + 1, BASE_ZERO);
SAME(NUMBER_OF_PLAIN, VARIANT_PLAIN);
SAME(NUMBER_OF_SAMPLED, VARIANT_SAMPLED);
SAME(NUMBER_OF_FILTERED, VARIANT_FILTERED);
SAME(NUMBER_OF_GENERAL, VARIANT_GENERAL);
SAME(NUMBER_OF_TREE, VARIANT_TREE);
SAME(NUMBER_OF_WATCHFUL_TREE, VARIANT_WATCHFUL_TREE);
SAME(PATH_MULTIPLIER, TABLE_MULTIPLIER);
SAME(PATH_ROTATION, FRAME_PATH_ROTATION);
