package dev.orrery.base;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.base.MemoryBudget.Reservation;
import org.junit.jupiter.api.Test;

class MemoryBudgetTest {
    private final MemoryBudget budget = new MemoryBudget(1_000);

    @Test
    void theLargestWorkIsRefusedWhileSmallWorkStillFits() {
        Reservation large = budget.open();
        assertThat(large.tryGrow(500)).isTrue();
        assertThat(large.tryGrow(1)).isFalse();
        assertThat(budget.open().tryGrow(250)).isTrue();
        large.close();
        assertThat(budget.usedBytes()).isEqualTo(250);
    }

    @Test
    void aPartHasItsGuaranteeAndNoMoreWhenTheWholeIsFull() {
        MemoryBudget part = budget.part(500, 100);
        budget.open().resize(1_000);
        Reservation reservation = part.open();
        assertThat(reservation.maxBytes()).isEqualTo(50);
        assertThat(reservation.tryGrow(51)).isFalse();
        assertThat(reservation.tryGrow(50)).isTrue();
        assertThat(budget.usedBytes()).isEqualTo(1_050);
    }

    @Test
    void smallWorkIsNeverRefused() {
        HostMemory memory = new HostMemory("/a", budget);
        budget.open().resize(1_000);
        Reservation small = memory.open();
        memory.grow("this", small, MemoryMeter.SMALL_BYTES);
        assertThat(small.bytes()).isEqualTo(MemoryMeter.SMALL_BYTES);
        assertThatThrownBy(() -> memory.grow("this", small, 1)).hasMessageContaining("too little memory");
    }

    @Test
    void aComputationIsStoppedBeforeItIsBuiltInFullAndHoldsNothingAfterwards() {
        HostMemory memory = new HostMemory("/a", new MemoryBudget(1 << 20));
        ByteWriter out = new ByteWriter();
        assertThatThrownBy(() -> memory.run("this", () -> {
                    for (int i = 0; i < 1_000; i++) {
                        out.raw(new byte[10_000]);
                    }
                    return out;
                }))
                .hasMessageStartingWith("/a has too little memory for this");
        assertThat(out.size()).isLessThan(1 << 19);
        assertThat(memory.budget().usedBytes()).isZero();
        assertThat(memory.refusals()).isEqualTo(1);
    }
}
