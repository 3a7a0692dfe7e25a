#pragma once

// For a helper that a ChildProcess started with a channel, and that has work to do after its parent's end. The parent
// must send nothing. Its end of the channel closes however it ends, even by a kill.

namespace tracescope::inline formats {

/// From now on, only a kill ends this process early.
void ignore_ending_signals();

/// Never waits.
bool is_parent_gone();

/// Closes the standard output, so that the parent has the whole answer, and waits until the parent is gone.
void wait_until_parent_is_gone();

}  // namespace tracescope::inline formats
