// Remedies in Pulumi's commands. `Messages` puts the resource's own URN in place of the word URN.

import { OWNER_TAG } from "../model/evidence.ts";
import { type Situations, setSituations } from "../model/situations.ts";
import { setFrontDoor, setTerms, type Terms } from "../model/wording.ts";

const IMPORT = 'give it the "import" option or run "pulumi import"';
export const REFRESH = 'Run "pulumi refresh", and then "pulumi up".';

const TERMS: Terms = {
  declaration: "program",
  declaredProperties: "the program",
  apply: 'run "pulumi up"',
  adoptById: IMPORT,
  deleteUnowned: "delete it by other means",
  endpointSetting: "aws-native:endpoints",
  goWithoutOwnerTag: "set EVENKEEL_PULUMI_OWNER_TAG=false",
  makeAnew: (what) => `replace ${what} with "pulumi up --replace URN"`,
  forget: () => 'run "pulumi state delete URN"',
  retryNow: () => 'run "pulumi up" again',
};

// An owner tag names a create here, and not a stack, so no message quotes its stack.
const SITUATIONS: Situations = {
  mayNotCreate: (name) => ({ cause: `${name} does not exist`, remedy: REFRESH }),
  mayNotReplace: (fields) => ({
    cause: `${fields} cannot change in place`,
    remedy: `Undo the change, or ${TERMS.makeAnew("it")}.`,
  }),
  declaredTwice: (first, second, identity) => ({
    cause: `${first.source()} and ${second.source()} both declare ${identity}`,
    remedy: "Remove one of them, or give it another name.",
  }),
  lostToAnotherStack: ({ name }, deed) => ({
    cause: `another stack has ${deed} ${name}, as its ${OWNER_TAG} tag shows`,
    remedy: REFRESH,
  }),
  needsAdoption: (_resource, found) => ({
    cause: `${found} is not this resource's`,
    remedy: `To manage it from here, ${IMPORT}. Otherwise choose another name.`,
  }),
  mayBeRecreated: (address) => `If it is yours, ${IMPORT}. If not, ${TERMS.forget(address)}.`,
  mayBeOurs: (address) => `If it is yours, ${IMPORT}. If not, run "evenkeel forget ${address}".`,
  lacksConsent: () => "the preview did not show that it would have",
  nameIsHeld: (_address, id) => ({
    cause: `Another resource in this stack already manages ${id}, which has the declared name`,
    remedy: "Give it another name, or an alias.",
  }),
  ambiguousCreate: () => 'Check by other means. Import what it made, or drop its record with "evenkeel forget".',
  unreadable: () => `To have a new one made, ${TERMS.makeAnew("it")}.`,
};

/** Words every message of this process for Pulumi's users. Returns what undoes that. */
export function usePulumiWording(): () => void {
  const previous = setFrontDoor("pulumi");
  setTerms(TERMS);
  setSituations(SITUATIONS);
  return () => {
    setFrontDoor(previous);
    setTerms();
    setSituations();
  };
}
