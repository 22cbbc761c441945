/** Parses, plans and evaluates queries. Only Orrery's own modules use it. */
// The modules that it exports to are compiled after it, and two libraries have no module descriptor.
@SuppressWarnings({"module", "requires-automatic"})
module orrery.sql {
    requires com.dynatrace.hash4j;
    requires orrery.api;
    requires orrery.base;
    requires re2j;
    requires sketches.java;

    exports dev.orrery.sql to
            orrery.protocol,
            orrery.coordination,
            orrery.agent,
            orrery.sim;
    exports dev.orrery.sql.plan to
            orrery.protocol,
            orrery.coordination,
            orrery.agent,
            orrery.sim;
}
