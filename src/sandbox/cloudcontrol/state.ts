import {
  anything,
  boolean,
  dictionary,
  type Infer,
  integer,
  list,
  number,
  oneOf,
  type Shape,
  struct,
  text,
} from "../shape.ts";

/** A resource's properties. */
export type Model = Record<string, unknown>;

const anyObject = dictionary(text(), anything);
// A deep copy, so that worlds restored from one snapshot share nothing.
const model: Shape<Model> = (value, path, violations): Model => structuredClone(anyObject(value, path, violations));

export const operation = oneOf("CREATE", "UPDATE", "DELETE");
export const status = oneOf("PENDING", "IN_PROGRESS", "SUCCESS", "FAILED", "CANCEL_IN_PROGRESS", "CANCEL_COMPLETE");

const owner = { account: text(), region: text(), typeName: text() };

export const scriptedFailureShape = struct(
  { errorCode: text({ min: 1 }) },
  { typeName: text(), operation, message: text(), halfBuilt: boolean },
);

const requestShape = struct(
  {
    ...owner,
    token: text(),
    operation,
    status,
    requestedAt: number,
    changedAt: number,
    /** C3: a digest of the parameters, which a replay must repeat. */
    fingerprint: text(),
  },
  { clientToken: text(), identifier: text(), errorCode: text(), message: text(), resourceModel: text() },
);

/** A handler's progress in an open request. */
const jobShape = struct(
  {
    token: text(),
    /** When it next runs. */
    at: number,
    step: integer({ min: 0 }),
    /** When the step before ended. */
    waitingSince: number,
    previous: model,
    desired: model,
    /** What one step leaves for a later one. */
    notes: dictionary(text(), text()),
  },
  { failure: scriptedFailureShape },
);

const resourceShape = struct({ ...owner, identifier: text(), properties: model });

export const cloudControlShape = struct({
  requestsIssued: integer({ min: 0 }),
  /** Oldest first. */
  requests: list(requestShape),
  /** In the order in which they are due. */
  jobs: list(jobShape),
  /** Only those of the types that are modelled from a schema. */
  resources: list(resourceShape),
  addedSchemas: list(model),
  /** Type names, or `TYPE/Property/Nested` for one property that reads leave out. */
  unreadableTypes: list(text()),
  scriptedFailures: list(scriptedFailureShape),
});

export type CloudControl = Infer<typeof cloudControlShape>;
export type CloudOperation = Infer<typeof operation>;
export type CloudRequest = Infer<typeof requestShape>;
export type CloudResource = Infer<typeof resourceShape>;
export type Job = Infer<typeof jobShape>;
export type ScriptedFailure = Infer<typeof scriptedFailureShape>;
