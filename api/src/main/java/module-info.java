/** The values, answers and errors that programs see. */
// The modules that it exports to are compiled after it.
@SuppressWarnings("module")
module orrery.api {
    requires transitive org.jspecify;
    requires tools.jackson.core;

    exports dev.orrery.api;
    exports dev.orrery.api.internal to
            orrery.sql;
}
