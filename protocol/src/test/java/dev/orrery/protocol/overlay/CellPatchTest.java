package dev.orrery.protocol.overlay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CellPatchTest {
    private static final int SEEDS = Integer.getInteger("orrery.seeds", 200);

    @Test
    void patchesRebuildEveryLaterVersionFromEveryEarlierOne() {
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            int alphabet = List.of(1, 2, 16, 256).get(seed % 4);
            List<byte[]> versions = new ArrayList<>(List.of(bytes(random, random.nextInt(3_000), alphabet)));
            List<BytePatch> patches = new ArrayList<>();
            for (int i = 0; i < 6; i++) {
                byte[] next = versions.get(i);
                for (int edits = random.nextInt(8); edits > 0; edits--) {
                    next = edited(next, random, alphabet);
                }
                versions.add(next);
                patches.add(BytePatch.between(versions.get(i), next, 1 << 20));
            }
            for (int from = 0; from <= 6; from++) {
                assertThat(BytePatch.apply(versions.get(from), patches.subList(from, 6)))
                        .as("seed %d", seed)
                        .isEqualTo(versions.get(6));
            }
        }
    }

    /** Rows whose width is a multiple of the blocks' stride, and that differ in few bytes, are the hardest to align. */
    @ParameterizedTest
    @ValueSource(ints = {8, 16, 21, 32, 64, 200})
    void aPatchIsAboutAsLargeAsTheRowsThatChanged(int width) {
        for (int seed = 0; seed < SEEDS / 10; seed++) {
            Random random = new Random(seed);
            List<String> rows = IntStream.range(0, 2_000)
                    .mapToObj(i -> "h%05d".formatted(i) + "-".repeat(width - 6))
                    .collect(Collectors.toCollection(ArrayList::new));
            byte[] before = ("A" + String.join("", rows)).getBytes(UTF_8);
            int moves = 1 + seed % 5;
            for (int i = 0; i < moves; i++) {
                rows.add(random.nextInt(rows.size() - 1), rows.remove(random.nextInt(rows.size())));
            }
            byte[] after = ("B" + String.join("", rows)).getBytes(UTF_8);
            BytePatch patch = BytePatch.between(before, after, after.length);
            assertThat(BytePatch.apply(before, List.of(patch))).isEqualTo(after);
            assertThat(patch.sizeBytes()).as("seed %d", seed).isLessThanOrEqualTo(4 + moves * (width + 24));
        }
    }

    @Test
    void thousandsOfScatteredChangesStillMakeAPatch() {
        Random random = new Random(1);
        List<byte[]> versions = new ArrayList<>(List.of(bytes(random, 200_000, 256)));
        List<BytePatch> patches = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            byte[] next = versions.get(i).clone();
            random.ints(3_000, 0, next.length).forEach(position -> next[position]++);
            versions.add(next);
            patches.add(BytePatch.between(versions.get(i), next, 3_000 * 5));
        }
        assertThat(BytePatch.apply(versions.get(0), patches)).isEqualTo(versions.get(4));
    }

    @Test
    void aSmallOrWhollyChangedStateTravelsWhole() {
        Random random = new Random(1);
        assertThat(CellPatch.Step.between(cell(new byte[20]), cell(new byte[21]), 1))
                .isNull();
        assertThat(CellPatch.Step.between(cell(bytes(random, 9_000, 256)), cell(bytes(random, 9_000, 256)), 1))
                .isNull();
    }

    @Test
    void aDamagedPatchOrBaseIsRefusedOrGivesTheRightCell() {
        int refused = 0;
        for (int seed = 0; seed < 10 * SEEDS; seed++) {
            Random random = new Random(seed);
            byte[] state = bytes(random, 2_000, 256);
            Cell after = cell(edited(state, random, 256));
            ByteWriter out = new ByteWriter();
            CellPatch.to(after, List.of(CellPatch.Step.between(cell(state), after, 7)))
                    .write(out);
            byte[] wire = out.toByteArray();
            assertThat(read(wire).applyTo(cell(state), 6).bytes()).isEqualTo(after.bytes());
            byte[] damaged = seed % 4 == 0 ? state : wire;
            damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
            try {
                Cell result = read(wire).applyTo(cell(state), 6);
                assertThat(result == null || Arrays.equals(result.bytes(), after.bytes()))
                        .isTrue();
            } catch (MalformedException e) {
                refused++;
            }
        }
        assertThat(refused).isPositive();
    }

    @Test
    void noLengthInAPatchIsBelieved() {
        byte[] keepsTooMuch =
                new ByteWriter().varint(Integer.MAX_VALUE).varint(1).varint(0).toByteArray();
        assertThat(read(wire(1, keepsTooMuch)).applyTo(cell(new byte[100]), 0)).isNull();
        byte[] insertsTooMuch =
                new ByteWriter().varint(0).varint(0).varint(Integer.MAX_VALUE).toByteArray();
        assertThatThrownBy(() -> read(wire(1, insertsTooMuch))).isInstanceOf(MalformedException.class);
        assertThatThrownBy(() -> read(wire(CellPatch.MAX_STEPS + 1, new byte[0])))
                .isInstanceOf(MalformedException.class);
        byte[] mebibyte =
                new ByteWriter().varint(0).varint(0).bytes(new byte[1 << 20]).toByteArray();
        assertThatThrownBy(() -> read(wire(5, mebibyte))).isInstanceOf(MalformedException.class);
    }

    private static byte[] wire(int steps, byte[] edits) {
        ByteWriter out =
                new ByteWriter().varint(1).varint(0).fixed64(0).varint(0).varint(steps);
        IntStream.range(0, steps).forEach(step -> out.varint(1).bytes(edits));
        return out.toByteArray();
    }

    private static CellUpdate read(byte[] wire) {
        return CellUpdate.read(true, new ByteReader(wire));
    }

    private static Cell cell(byte[] state) {
        return new Cell(1, List.of(), state);
    }

    private static byte[] bytes(Random random, int length, int alphabet) {
        byte[] bytes = new byte[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) random.nextInt(alphabet);
        }
        return bytes;
    }

    /** With a range replaced by new bytes, or by a copy of another range. */
    private static byte[] edited(byte[] bytes, Random random, int alphabet) {
        int from = random.nextInt(bytes.length + 1);
        int to = Math.min(bytes.length, from + random.nextInt(80));
        int copied = random.nextInt(bytes.length + 1);
        byte[] inserted = random.nextBoolean()
                ? bytes(random, random.nextInt(80), alphabet)
                : Arrays.copyOfRange(bytes, copied, Math.min(bytes.length, copied + random.nextInt(200)));
        return new ByteWriter()
                .raw(bytes, 0, from)
                .raw(inserted)
                .raw(bytes, to, bytes.length - to)
                .toByteArray();
    }
}
