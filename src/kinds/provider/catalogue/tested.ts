// How far each kind has been tested, by its name, such as `iam.Role`. Any other has only been checked against its CRD.

/** Those that have gone through create, quiet, an outsider's change, adoption and delete, on moto. */
export const LIFE_CYCLE_TESTED: readonly string[] = [];

/** Those of them that have also been killed at every write. */
export const KILL_TESTED: readonly string[] = [];
