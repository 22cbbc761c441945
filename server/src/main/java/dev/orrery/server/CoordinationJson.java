package dev.orrery.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.Answer;
import dev.orrery.api.CallReply;
import dev.orrery.api.CallResult;
import dev.orrery.api.Delivery;
import dev.orrery.api.Leadership;
import dev.orrery.api.Message;
import dev.orrery.api.Passage;
import dev.orrery.api.Quorum;
import dev.orrery.api.Value;
import dev.orrery.api.VoteCount;
import dev.orrery.base.Names;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The JSON of elections, votes, barriers, messages and calls. Results with rows have the same fields as a query's
 * answer.
 */
final class CoordinationJson {
    private CoordinationJson() {}

    static Value.Obj of(Leadership leadership) {
        Value leader = Value.of(leadership.leader().orElse(null));
        Value priority = leader.isNull() ? Value.NULL : Value.of(leadership.priority());
        return Json.object(
                "name",
                leadership.name(),
                "zone",
                leadership.zone(),
                "leader",
                leader,
                "priority",
                priority,
                "leading",
                leadership.leading());
    }

    static Value.Obj of(Passage passage) {
        Value.Obj json = Json.object(
                "name",
                passage.name(),
                "generation",
                passage.generation(),
                "arrived",
                passage.arrived(),
                "count",
                passage.count());
        return passage.passed() ? json : Json.merge(json, Json.object("error", passage.shortfall()));
    }

    static Value.Obj of(VoteCount count, Quorum quorum) {
        List<List<Value>> rows = count.choices().stream()
                .map(choice -> List.of(Value.of(choice.choice()), Value.of(choice.weight()), Value.of(choice.voters())))
                .toList();

        List<String> columns = List.of("choice", "weight", "voters");
        Answer answer = new Answer(Names.ROOT, columns, rows, count.coverage(), 0, count.warnings());
        Value.Obj outcome = Json.object(
                "name",
                count.name(),
                "generation",
                count.generation(),
                "quorum",
                quorum.weight() == 0 ? Value.NULL : Value.of(quorum.weight()),
                "winner",
                count.winner().orElse(null),
                "verified",
                count.verified(),
                "expires_in_ms",
                count.expiresInMillis());
        return Json.merge(outcome, AnswerJson.of(answer));
    }

    static Value.Obj of(Delivery delivery) {
        return Json.object(
                "delivered",
                delivery.receivers().size(),
                "receivers",
                delivery.receivers(),
                "missing",
                delivery.missing(),
                "failed",
                delivery.failed());
    }

    static Value.Obj of(Message message) {
        String text = text(message.data());
        return text == null
                ? Json.object("publisher", message.publisher(), "data_base64", base64(message.data()))
                : Json.object("publisher", message.publisher(), "data", text);
    }

    static Value.Obj of(CallResult result, String zone) {
        boolean binary = result.replies().stream().anyMatch(reply -> text(reply.data()) == null);
        List<List<Value>> rows = new ArrayList<>();
        for (CallReply reply : result.replies()) {
            boolean spoke = reply.status() == CallReply.Status.OK || reply.status() == CallReply.Status.FAILED;
            String text = spoke ? text(reply.data()) : null;
            List<Value> row = new ArrayList<>(List.of(
                    Value.of(reply.host()), Value.of(reply.status().name().toLowerCase(Locale.ROOT)), Value.of(text)));
            if (binary) {
                row.add(spoke && text == null ? Value.of(base64(reply.data())) : Value.NULL);
            }
            rows.add(row);
        }
        List<String> columns =
                List.of("name", "status", "reply", "reply_base64").subList(0, binary ? 4 : 3);
        return AnswerJson.of(new Answer(zone, columns, rows, result.coverage(), 0, List.of()));
    }

    /** Null unless it is UTF-8. */
    private static @Nullable String text(byte[] data) {
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(data)).toString();
        } catch (CharacterCodingException binary) {
            return null;
        }
    }

    private static String base64(byte[] data) {
        return Base64.getEncoder().encodeToString(data);
    }
}
