package dev.orrery.protocol.services;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.base.ByteWriter;
import dev.orrery.base.Scheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** The state is a list of words, and each write is noted as "replace" or "append" and the words in it. */
class DurableLogTest implements Disk {
    private final Scheduler scheduler = new Scheduler();
    private final List<String> words = new ArrayList<>();
    private final List<String> writes = new ArrayList<>();
    private final List<String> outcomes = new ArrayList<>();
    private final DurableLog log = new DurableLog(scheduler, this, () -> {
        ByteWriter out = new ByteWriter();
        words.forEach(word -> out.u8(0).text(word));
        return Batch.of(out.toByteArray());
    });
    private Consumer<String> underWay;

    @Test
    void nothingIsWrittenUntilAChangeIsFlushed() {
        log.flush();
        log.append(0).text("a");
        log.whenDurable(outcomes::add);
        scheduler.runTurn();

        assertThat(writes).isEmpty();
        assertThat(outcomes).containsOnlyNulls().hasSize(1);
    }

    @Test
    void allThatIsFlushedDuringOneWriteGoesIntoTheNext() {
        store("a");
        store("b");
        store("c");
        finishWrite(null);
        assertThat(outcomes).containsExactly("a null");

        finishWrite(null);

        assertThat(writes).containsExactly("replace a", "append b c");
        assertThat(outcomes).containsExactly("a null", "b null", "c null");
    }

    @Test
    void aWaiterWithNoChangeOfItsOwnWaitsForTheWriteUnderWayAndCausesNoOther() {
        store("a");
        log.whenDurable(error -> outcomes.add("reader"));
        assertThat(outcomes).isEmpty();

        finishWrite(null);

        assertThat(outcomes).containsExactly("a null", "reader");
        assertThat(writes).hasSize(1);
    }

    @Test
    void aFailedWriteIsReportedAndThenRepeatedAsASnapshotAfterAPause() {
        store("a");
        finishWrite(null);
        store("b");
        finishWrite("full");
        assertThat(outcomes).containsExactly("a null", "b full");
        assertThat(writes).hasSize(2);

        scheduler.advanceTo(scheduler.now() + 2_000);
        scheduler.runTurn();

        assertThat(writes).containsExactly("replace a", "append b", "replace a b");
    }

    @Test
    void aWaiterEndsThePauseAfterAFailure() {
        store("a");
        finishWrite("full");

        log.whenDurable(outcomes::add);
        scheduler.runTurn();

        assertThat(writes).containsExactly("replace a", "replace a");
    }

    @Test
    void compactionReplacesTheRecordsWithASnapshot() {
        store("a");
        finishWrite(null);
        store("b");
        finishWrite(null);
        assertThat(log.bytesSinceSnapshot()).isEqualTo(3);

        words.remove("a");
        log.compact();
        store("c");

        assertThat(writes).last().isEqualTo("replace b c");
        assertThat(log.bytesSinceSnapshot()).isZero();
    }

    @Test
    void closingDropsTheWaitersAndEndsWithTheWriteUnderWay() {
        store("a");
        store("b");
        log.close(() -> outcomes.add("closed"));
        assertThat(outcomes).isEmpty();

        finishWrite(null);

        assertThat(outcomes).containsExactly("closed");
        assertThat(writes).containsExactly("replace a");
    }

    @Override
    public List<byte[]> recovered() {
        return List.of();
    }

    @Override
    public void write(Batch batch, boolean replace, Consumer<String> done) {
        List<String> line = new ArrayList<>(List.of(replace ? "replace" : "append"));
        DurableLog.replay(List.of(batch.encode()), (in, tag) -> line.add(in.text()));
        writes.add(String.join(" ", line));
        underWay = done;
    }

    private void store(String word) {
        words.add(word);
        log.append(0).text(word);
        log.flush();
        log.whenDurable(error -> outcomes.add(word + " " + error));
        scheduler.runTurn();
    }

    private void finishWrite(String error) {
        underWay.accept(error);
        scheduler.runTurn();
    }
}
