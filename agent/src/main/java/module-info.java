/** The agent that a JVM service embeds. Start with {@link dev.orrery.agent.Agent}. */
module orrery.agent {
    requires transitive orrery.api;
    requires transitive orrery.fields;
    requires org.slf4j;
    requires orrery.base;
    requires orrery.coordination;
    requires orrery.protocol;
    requires orrery.sql;

    exports dev.orrery.agent;
}
