export const EXTERNAL_NAME = "crossplane.io/external-name";
export const PAUSED = "crossplane.io/paused";

export const ADOPT = "evenkeel.dev/adopt";
export const APPROVE = "evenkeel.dev/approve";
export const DEPENDS_ON = "evenkeel.dev/depends-on";
export const PROTECT = "evenkeel.dev/protect";

export const OURS = [ADOPT, APPROVE, DEPENDS_ON, PROTECT];
export const CROSSPLANES = [EXTERNAL_NAME, PAUSED];
