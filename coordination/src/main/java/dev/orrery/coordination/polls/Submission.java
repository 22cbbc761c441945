package dev.orrery.coordination.polls;

import dev.orrery.protocol.services.Rpc;

/** A request that has reached the coordinator, and where its answers go. */
record Submission(Rpc.Caller caller, BallotRequest request) {}
