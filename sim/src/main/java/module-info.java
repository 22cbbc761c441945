/** Simulated time and networks. Start with {@link dev.orrery.sim.rounds.Simulation}. */
module orrery.sim {
    requires transitive orrery.api;
    requires transitive orrery.fields;
    requires de.siegmar.fastcsv;
    requires java.xml;
    requires orrery.base;
    requires orrery.protocol;
    requires orrery.sql;
    requires tools.jackson.core;

    exports dev.orrery.sim.cluster;
    exports dev.orrery.sim.elect;
    exports dev.orrery.sim.rounds;
    exports dev.orrery.sim.topology;
}
