/** Bytes, names, time and the scheduler. Only Orrery's own modules use it. */
// The modules that it exports to are compiled after it.
@SuppressWarnings("module")
module orrery.base {
    requires com.dynatrace.hash4j;
    requires orrery.api;

    exports dev.orrery.base to
            orrery.sql,
            orrery.fields,
            orrery.protocol,
            orrery.coordination,
            orrery.agent,
            orrery.sim;
}
