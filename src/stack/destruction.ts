import type { ApplyRequest } from "../engine/apply.ts";
import { resolvePatterns } from "../model/address.ts";
import type { ResourceRecord } from "../model/record.ts";
import { isDeletable, type Resource } from "../model/resource.ts";
import { recordsIn } from "../model/store.ts";
import { UserError } from "../model/user-error.ts";
import { withClaimsExpanded } from "./compose/claim-records.ts";
import { requireProvider } from "./provider/require.ts";
import type { Session } from "./session.ts";
import { givenFlagsOf, stateNameOf } from "./settings.ts";

/** `kubectl delete -f` deletes what is in the files. Someone who expects that here must not lose everything else. */
function refuseMistakenScope(files: readonly Resource[], records: readonly ResourceRecord[]): void {
  const declared = new Set(files.map(({ address }) => address));
  const others = records.map(({ address }) => address).filter((address) => !declared.has(address));
  if (declared.size === 0 || others.length === 0) return;
  throw new UserError(
    `-f does not choose what to destroy, and the state also holds ${others.slice(0, 5).join(", ")}. ` +
      "Name the addresses to destroy, or '*' for all of them.",
  );
}

/** The policies in the state decide. A safeguard that is only in the files must not be passed over in silence. */
function refuseUnappliedSafeguards(files: readonly Resource[], records: readonly ResourceRecord[]): void {
  const exposed = new Set(records.filter(isDeletable).map(({ address }) => address));
  const guarded = files.find((resource) => !isDeletable(resource) && exposed.has(resource.address));
  if (!guarded) return;
  throw new UserError(
    `${guarded.source()} keeps ${guarded.address} from deletion, but that has not been applied. Apply it first.`,
  );
}

/** With no patterns, everything in the state. */
export async function destructionOf(
  patterns: readonly string[],
  files: readonly Resource[],
  { store, options }: Session,
): Promise<ApplyRequest> {
  const records = await recordsIn(store);
  const stored = records.map(({ address }) => address);
  if (patterns.length === 0) refuseMistakenScope(files, records);
  refuseUnappliedSafeguards(files, records);
  const remove =
    patterns.length > 0
      ? resolvePatterns(withClaimsExpanded(patterns, records), stored, `in the state ${stateNameOf(options)}`)
      : new Set(stored);
  const request = { resources: [], remove, retryNow: options.retryNow };
  await requireProvider(
    options,
    [],
    records.filter(({ address }) => remove.has(address)),
  );
  // Someone who gives a digest means that loss and no other. The project file's are there for other runs.
  if (givenFlagsOf(options).approve?.size) return { ...request, approvals: options.approve };
  // The command itself is the consent, for what it names and for the parts of that.
  return { ...request, allowDestroy: new Set(stored) };
}
