import { autoScalingShape } from "./autoscaling/state.ts";
import { cloudControlShape } from "./cloudcontrol/state.ts";
import { importFailure, tableRegionShape } from "./dynamodb/state.ts";
import { AwsError } from "./errors.ts";
import { organizationsShape } from "./organizations/state.ts";
import { type Infer, integer, isRecord, list, oneOf, parse, struct, text } from "./shape.ts";

const FORMAT_VERSION = 1;

// A new service adds an optional member, so that earlier snapshots still load.
const worldShape = struct(
  {
    version: integer({ min: 1 }),
    /** How many ids have been handed out. It seeds the next one. */
    idsIssued: integer({ min: 0 }),
    dynamodb: list(tableRegionShape),
  },
  {
    autoScaling: autoScalingShape,
    /** D27: the replicas whose next creation will fail. */
    doomedReplicas: list(struct({ account: text(), region: text(), name: text() }, { status: text() })),
    /** D37: the reasons for which the next imports will fail. */
    importFailures: list(importFailure),
    /** The KMS keys that are not Enabled. */
    keys: list(
      struct({ arn: text(), state: oneOf("Disabled", "PendingDeletion", "Missing", "Asymmetric", "GrantDenied") }),
    ),
    organizations: organizationsShape,
    /** O2: the reasons for which the next account creations will fail. */
    accountFailures: list(text()),
    cloudControl: cloudControlShape,
  },
);

/** Everything that exists in the sandbox, as plain JSON. */
export type World = Infer<typeof worldShape>;

export function emptyWorld(): World {
  return { version: FORMAT_VERSION, idsIssued: 0, dynamodb: [] };
}

export function restoreWorld(snapshot: unknown): World {
  if (!isRecord(snapshot)) throw new Error("The sandbox's saved world is malformed: it is not a JSON object");
  if (typeof snapshot.version === "number" && snapshot.version > FORMAT_VERSION) {
    throw new Error(
      `The sandbox's saved world has format ${snapshot.version}, which is newer than the ${FORMAT_VERSION} that this ` +
        "release reads. Upgrade evenkeel, or start from an empty sandbox",
    );
  }
  try {
    return parse(worldShape, snapshot);
  } catch (error) {
    if (!(error instanceof AwsError)) throw error;
    throw new Error(`The sandbox's saved world is malformed: ${error.message}`);
  }
}
