/** Votes and barriers: sets of ballots that outlive the hosts that cast them. See {@link dev.orrery.coordination.polls.Polls}. */
@NullMarked
package dev.orrery.coordination.polls;

import org.jspecify.annotations.NullMarked;
