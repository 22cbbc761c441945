package dev.orrery.sim.faults;

import dev.orrery.protocol.testing.Harm;
import dev.orrery.protocol.testing.Infrastructure;
import dev.orrery.protocol.testing.Moment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/**
 * What one seed's run exercises.
 *
 * @param traits what is poor about the links and machines throughout
 * @param aims the changes of state that faults are aimed at
 * @param certified whether the fleet has an authority
 * @param compacts whether it removes enough queries or invariants to have their removals compacted
 */
record FaultPlan(
        List<Feature> features,
        List<Harm> harms,
        List<Infrastructure.Trait> traits,
        List<Moment> aims,
        boolean certified,
        boolean compacts,
        int maxHosts,
        int steps) {

    /** One seed in ten uses every feature, one in twenty every harm that its size allows, and two in three have traits. */
    static FaultPlan random(RandomGenerator random) {
        boolean compacts = random.nextInt(16) == 0;
        boolean slow = compacts || random.nextInt(3) == 0;
        boolean certified = random.nextInt(5) == 0;
        boolean everyFeature = random.nextInt(10) == 0;
        List<Feature> features = Stream.of(Feature.values())
                .filter(feature -> certified || feature != Feature.REVOCATIONS)
                .filter(feature -> everyFeature
                        || feature == Feature.REVOCATIONS
                        || random.nextInt(3) == 0
                        || (compacts && hasRemovals(feature)))
                .toList();
        List<Harm> allowed =
                Stream.of(Harm.values()).filter(harm -> slow || !harm.isSlow()).toList();

        List<Harm> harms = random.nextInt(20) == 0 ? allowed : Harm.someOf(allowed, random);
        if (compacts) {
            // Compaction can mislead only a host that misses it.
            harms = Stream.concat(harms.stream(), Stream.of(Harm.LONG_ABSENCE, Harm.LONG_ABSENCE))
                    .toList();
        }
        List<Moment> aims =
                Stream.of(Moment.values()).filter(aim -> random.nextInt(3) == 0).toList();
        int maxHosts = slow ? random.nextInt(2, 8) : Integer.MAX_VALUE;
        int steps = random.nextInt(20, 140);
        boolean ideal = random.nextInt(3) == 0;
        List<Infrastructure.Trait> traits = Stream.of(Infrastructure.Trait.values())
                .filter(trait -> !ideal && random.nextInt(5) < 2)
                .toList();
        return new FaultPlan(features, harms, traits, aims, certified, compacts, maxHosts, steps);
    }

    /** A short plan for thousands of hosts, with at most two features and none of the harms that take minutes. */
    static FaultPlan large(RandomGenerator random) {
        FaultPlan plan = random(random);
        List<Feature> features = new ArrayList<>(plan.features);
        Collections.shuffle(features, new Random(random.nextLong()));
        List<Harm> quick =
                Stream.of(Harm.values()).filter(harm -> !harm.isSlow()).toList();
        return new FaultPlan(
                features.stream().limit(2).toList(),
                Harm.someOf(quick, random),
                plan.traits,
                plan.aims,
                plan.certified,
                false,
                Integer.MAX_VALUE,
                random.nextInt(30, 60));
    }

    /** A plan for a few hosts with no authority, whose faults are not aimed. */
    static FaultPlan of(List<Feature> features, Harm... harms) {
        return new FaultPlan(
                features, List.of(harms), List.of(), List.of(), features.contains(Feature.REVOCATIONS), false, 8, 100);
    }

    private static boolean hasRemovals(Feature feature) {
        return feature == Feature.QUERIES || feature == Feature.INVARIANTS;
    }
}
