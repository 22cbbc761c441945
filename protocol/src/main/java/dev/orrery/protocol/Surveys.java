package dev.orrery.protocol;

import dev.orrery.api.SqlException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.keys.KeyRotation;
import dev.orrery.protocol.overlay.RequestHandler;
import dev.orrery.protocol.queries.QueryHandler;
import dev.orrery.protocol.services.Broadcast;

/** The kinds of question that one host can put to others, by their first byte, and who answers each here. */
public record Surveys(QueryHandler queryHandler, KeyRotation rotation, Broadcast broadcast) {
    public static final int SQL = 0;
    public static final int KEYS = 1;
    public static final int CANVASS = 2;

    RequestHandler open(byte[] question) {
        ByteReader in = new ByteReader(question);
        try {
            return switch (in.u8()) {
                case SQL -> queryHandler.open(in);
                case KEYS -> rotation.open(in);
                case CANVASS -> broadcast.open(in);
                default -> throw new MalformedException("unknown kind of question");
            };
        } catch (SqlException e) {
            throw new MalformedException("this host cannot run a query: " + e.getMessage());
        }
    }
}
