package dev.orrery.coordination.codes;

import dev.orrery.api.CallReply.Status;
import dev.orrery.api.OrreryException.Kind;
import dev.orrery.api.VoterStatus.Role;
import dev.orrery.base.EnumCodes;
import java.util.Map;

/** A constant that a later version adds is read as one that promises nothing. */
public final class ApiCodes {
    public static final EnumCodes<Kind> ERROR = new EnumCodes<>(
            Kind.UNAVAILABLE,
            Map.of(0, Kind.BAD_INPUT, 1, Kind.NOT_FOUND, 2, Kind.CONFLICT, 3, Kind.FORBIDDEN, 4, Kind.UNAVAILABLE));

    public static final EnumCodes<Status> CALL = new EnumCodes<>(
            Status.FAILED, Map.of(0, Status.OK, 1, Status.FAILED, 2, Status.NO_HANDLER, 3, Status.NO_REPLY));

    public static final EnumCodes<Role> ROLE = new EnumCodes<>(
            Role.ABSTAINING,
            Map.of(
                    0,
                    Role.LEADER,
                    1,
                    Role.FOLLOWER,
                    2,
                    Role.STARTING,
                    3,
                    Role.ABSTAINING,
                    4,
                    Role.STOPPED,
                    5,
                    Role.UNREACHABLE));

    private ApiCodes() {}
}
