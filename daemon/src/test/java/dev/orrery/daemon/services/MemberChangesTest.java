package dev.orrery.daemon.services;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Connectivity;
import dev.orrery.api.Member;
import dev.orrery.api.Roster;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemberChangesTest {
    @ParameterizedTest
    @CsvSource({
        "CHECKING CUT_OFF CHECKING CUT_OFF CUT_OFF, 1",
        "CUT_OFF CONNECTED CHECKING CUT_OFF, 2",
        "ALONE CHECKING CONNECTED, 0"
    })
    void beingCutOffIsReportedOnceUntilTheAgentIsConnectedAgain(String statuses, int reports) {
        MemberChanges changes = new MemberChanges();
        assertThat(Stream.of(statuses.split(" "))
                        .map(Connectivity::valueOf)
                        .filter(changes::isNewlyCutOff)
                        .toList())
                .hasSize(reports);
    }
    /** Rosters and their events are parted by semicolons. !name is a failed entry, with a count after =; ?name is missing; cut is cut off. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a join                           | /a; /a /b; /a /b                        | JOIN /a; JOIN /b;
            a leave takes two rosters        | /a /b; /a; /a                           | JOIN /a /b; ; LEAVE /b
            a blink is nothing               | /a /b; /a; /a /b                        | JOIN /a /b; ;
            a failure, then a return         | /a /b; /a !/b; /a !/b; /a /b            | JOIN /a /b; FAIL /b; ; JOIN /b
            a failure listed late            | /a /b; /a; /a !/b                       | JOIN /a /b; ; FAIL /b
            a zone fails whole               | /a /z/b /z/y/c; /a !/z=2                | JOIN /a /z/b /z/y/c; FAIL /z/b /z/y/c
            an old failure is not this one's | /z/b !/z/*=3; !/z/*=3; !/z/*=3          | JOIN /z/b; ; LEAVE /z/b
            a growing one is                 | /z/b !/z/*=3; !/z/*=4                   | JOIN /z/b; FAIL /z/b
            silence is not leaving           | /a /z/b; /a ?/z; /a ?/z/*; /a /z/b      | JOIN /a /z/b; ; ;
            a new address is a join          | /a@1; /a@2                              | JOIN /a; JOIN /a
            a partition that heals is nothing | /a /b /c; cut /a !/b !/c; /a /b /c     | JOIN /a /b /c; ;
            one that does not is told after  | /a /b /c; cut /a !/b !/c; /a /b !/c     | JOIN /a /b /c; ; FAIL /c
            forgetting is not leaving        | /a /b /c; cut /a !/b !/c; /a; /a        | JOIN /a /b /c; ; ; FAIL /b /c
            """)
    void eventsFollowFromRosters(String scenario, String rosters, String expected) {
        MemberChanges changes = new MemberChanges();
        List<String> events = new ArrayList<>();
        for (String roster : rosters.split(";", -1)) {
            if (roster.strip().startsWith("cut ")) {
                changes.suspend(roster(roster.replace("cut ", "")));
                events.add("");
                continue;
            }
            events.add(changes.advance(roster(roster)).entrySet().stream()
                    .map(event -> event.getKey() + " "
                            + event.getValue().stream().map(Member::name).collect(Collectors.joining(" ")))
                    .collect(Collectors.joining(" ")));
        }
        assertThat(String.join("; ", events).replace("  ", " ").strip())
                .as(scenario)
                .isEqualTo(expected);
    }

    @Test
    void aHostInAMeshDoesNotJoinAgainWhenItsLinksChange() {
        MemberChanges changes = new MemberChanges();
        changes.advance(roster("/a@1"));
        Member linked = new Member("/a", "1", Member.Status.ALIVE, 1, List.of("/b"));

        assertThat(changes.advance(new Roster(List.of(linked), List.of()))).isEmpty();
    }

    private static Roster roster(String text) {
        List<Member> members = new ArrayList<>();
        List<String> missing = new ArrayList<>();
        for (String word : text.strip().split(" ", -1)) {
            String[] parts = word.replaceFirst("^[!?]", "").split("[=@]", -1);
            String detail = parts.length > 1 ? parts[1] : "1";
            switch (word.charAt(0)) {
                case '?' -> missing.add(parts[0]);
                case '!' -> members.add(new Member(parts[0], "", Member.Status.FAILED, Long.parseLong(detail)));
                default -> members.add(new Member(parts[0], detail, Member.Status.ALIVE, 1));
            }
        }
        return new Roster(members, missing);
    }
}
