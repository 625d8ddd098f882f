/* On processors that have no patcher. */
#include "attach/keeper.h"
#include "base/error.h"

bool keeper_start(G_GNUC_UNUSED Keeper *keeper, G_GNUC_UNUSED const AttachRequest *request,
                  G_GNUC_UNUSED GPtrArray *warnings, GError **error) {
    return fail(error,
                "--attach works only on x86-64. Build the program with -finstrument-functions, "
                "and start it with --run --paused.");
}

void keeper_finish(G_GNUC_UNUSED Keeper *keeper, G_GNUC_UNUSED GPtrArray *warnings) {
}
