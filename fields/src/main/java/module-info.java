/** Aggregate computing: programs that run in rounds among neighbours. */
// The modules that it exports to are compiled after it.
@SuppressWarnings("module")
module orrery.fields {
    requires transitive orrery.api;
    requires orrery.base;

    exports dev.orrery.fields;
    exports dev.orrery.fields.internal to
            orrery.sim;
}
