package dev.orrery.agent.internal.services;

import static java.util.Objects.requireNonNull;

import dev.orrery.api.OrreryException;
import dev.orrery.base.Names;

/** Names a standing query's answer for one zone. */
public record AnswerKey(String name, String zone) {
    public AnswerKey {
        requireNonNull(name);
        requireNonNull(zone);
    }

    /** The one spelling of both names. A key with an invalid name is returned as it is. */
    AnswerKey normalized() {
        try {
            return new AnswerKey(Names.query(name), Names.zone(zone));
        } catch (OrreryException invalid) {
            return this;
        }
    }
}
