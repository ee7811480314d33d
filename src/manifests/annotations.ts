export const EXTERNAL_NAME = "crossplane.io/external-name";
export const PAUSED = "crossplane.io/paused";

export const ADOPT = "evenkeel.dev/adopt";
export const APPROVE = "evenkeel.dev/approve";
export const PROTECT = "evenkeel.dev/protect";

export const OURS = [ADOPT, APPROVE, PROTECT];
export const CROSSPLANES = [EXTERNAL_NAME, PAUSED];
