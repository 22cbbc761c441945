package dev.orrery.sql.fold;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class SortedListsTest {
    private record Item(int key, String from) {}

    private static final Comparator<Item> BY_KEY = Comparator.comparingInt(Item::key);

    private static Item joined(List<Item> tied) {
        return new Item(tied.get(0).key, tied.stream().map(Item::from).collect(Collectors.joining()));
    }

    @Test
    void aMergeIsAStableSortOfAllTheLists() {
        for (int seed = 0; seed < 2000; seed++) {
            Random random = new Random(seed);
            List<List<Item>> runs = new ArrayList<>();
            for (int left = random.nextInt(12); left > 0; left--) {
                String from = "#" + left;
                int least = seed % 2 == 0 ? 0 : 3 * runs.size();
                runs.add(random.ints(random.nextInt(6), least, least + 1 + random.nextInt(9))
                        .distinct()
                        .sorted()
                        .mapToObj(key -> new Item(key, from))
                        .toList());
            }
            int limit = random.nextInt(30);
            List<Item> all = runs.stream().flatMap(List::stream).sorted(BY_KEY).toList();
            Map<Integer, List<Item>> ties =
                    all.stream().collect(Collectors.groupingBy(Item::key, TreeMap::new, Collectors.toList()));

            assertThat(SortedLists.merge(runs, BY_KEY, null, limit))
                    .isEqualTo(all.stream().limit(limit).toList());
            assertThat(SortedLists.merge(runs, BY_KEY, SortedListsTest::joined, limit))
                    .isEqualTo(ties.values().stream()
                            .map(SortedListsTest::joined)
                            .limit(limit)
                            .toList());
        }
    }
}
