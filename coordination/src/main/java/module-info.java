/** Locks, elections, votes, topics and calls. Only Orrery's own modules use it. */
// The modules that it exports to are compiled after it, and MicroRaft has no module descriptor.
@SuppressWarnings({"module", "requires-automatic"})
module orrery.coordination {
    requires microraft;
    requires orrery.api;
    requires orrery.base;
    requires orrery.protocol;
    requires orrery.sql;

    exports dev.orrery.coordination to
            orrery.agent;
    exports dev.orrery.coordination.calls to
            orrery.agent;
    exports dev.orrery.coordination.elections to
            orrery.agent;
    exports dev.orrery.coordination.hosts to
            orrery.agent;
    exports dev.orrery.coordination.invariants to
            orrery.agent;
    exports dev.orrery.coordination.locks to
            orrery.agent;
    exports dev.orrery.coordination.locks.voter to
            orrery.agent;
    exports dev.orrery.coordination.polls to
            orrery.agent;
    exports dev.orrery.coordination.topics to
            orrery.agent;
}
