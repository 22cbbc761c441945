/** One host of a cluster, as a state machine with no I/O. Only Orrery's own modules use it. */
// The modules that it exports to are compiled after it.
@SuppressWarnings("module")
module orrery.protocol {
    requires orrery.api;
    requires orrery.base;
    requires orrery.fields;
    requires orrery.sql;

    exports dev.orrery.protocol to
            orrery.coordination,
            orrery.agent,
            orrery.sim;
    exports dev.orrery.protocol.catalog to
            orrery.coordination,
            orrery.agent,
            orrery.sim;
    exports dev.orrery.protocol.host to
            orrery.coordination,
            orrery.agent,
            orrery.sim;
    exports dev.orrery.protocol.keys to
            orrery.coordination,
            orrery.agent,
            orrery.sim;
    exports dev.orrery.protocol.overlay to
            orrery.coordination,
            orrery.agent,
            orrery.sim;
    exports dev.orrery.protocol.overlay.mesh to
            orrery.coordination,
            orrery.agent,
            orrery.sim;
    exports dev.orrery.protocol.queries to
            orrery.coordination,
            orrery.agent,
            orrery.sim;
    exports dev.orrery.protocol.services to
            orrery.coordination,
            orrery.agent,
            orrery.sim;
    exports dev.orrery.protocol.services.map to
            orrery.coordination,
            orrery.agent,
            orrery.sim;
    exports dev.orrery.protocol.transport to
            orrery.coordination,
            orrery.agent,
            orrery.sim;
    exports dev.orrery.protocol.trust to
            orrery.coordination,
            orrery.agent,
            orrery.sim;
}
