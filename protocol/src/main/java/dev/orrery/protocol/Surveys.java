package dev.orrery.protocol;

import dev.orrery.protocol.fold.Survey;
import dev.orrery.sql.SqlException;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.MalformedException;

/** The kinds of question that one host can put to others, by their first byte, and who answers each here. */
record Surveys(Sampler sampler, Rotation rotation, Canvass canvass) {
    static final int SQL = 0;
    static final int KEYS = 1;
    static final int CANVASS = 2;

    Survey open(byte[] question) {
        ByteReader in = new ByteReader(question);
        try {
            return switch (in.u8()) {
                case SQL -> sampler.open(in);
                case KEYS -> rotation.open(in);
                case CANVASS -> canvass.open(in);
                default -> throw new MalformedException("unknown kind of question");
            };
        } catch (SqlException e) {
            throw new MalformedException("this host cannot run a query: " + e.getMessage());
        }
    }
}
