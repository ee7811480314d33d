import type { ConnectionDetail } from "../model/connection-details.ts";
import { checkOutput, type OutputShape } from "../model/outputs.ts";
import { parseValuePath } from "../model/values.ts";
import { CONNECTION_DETAILS } from "./annotations.ts";
import type { Dialect, Report } from "./dialect.ts";
import type { Envelope } from "./envelope.ts";
import { readListAnnotation } from "./list-annotation.ts";

/** What Kubernetes allows as a key of a Secret. */
const KEY = /^(?!\.$|\.\.)[\w.-]{1,253}$/;

interface Subject {
  readonly envelope: Envelope;
  readonly dialect: Dialect;
  readonly inCluster: boolean;
  outputs(): OutputShape | undefined;
}

/** A Secret may hold the sensitive outputs that a status does not. */
function withSensitive(shape: OutputShape): OutputShape {
  return {
    ...shape,
    withheld: shape.withheld === "sensitive" ? undefined : shape.withheld,
    member: (key) => {
      const member = shape.member(key);
      return member && withSensitive(member);
    },
  };
}

function faultIn({ key, path }: ConnectionDetail, { dialect, outputs }: Subject): string | undefined {
  if (!KEY.test(key))
    return `${JSON.stringify(key)} cannot be a key of a Secret. Use up to 253 letters, digits, "-", "_" and ".".`;
  if (!parseValuePath(path))
    return `${JSON.stringify(path)} is not a path. Write one such as id or properties.Endpoint.Address, with commas between entries.`;
  const bare = path.replace(/^(status\.)?atProvider\./, "");
  if (bare !== path) return `a path begins inside status.atProvider. Did you mean "${bare}"?`;
  const shape = Object.hasOwn(dialect.connectionDetails ?? {}, path) ? undefined : outputs();
  return shape && checkOutput(withSensitive(shape), `the ${dialect.kind}`, path);
}

/** The keys that `evenkeel.dev/connection-details` chooses. Undefined if it chooses none, or no Secret is written. */
export function readConnectionDetails(subject: Subject, report: Report): ConnectionDetail[] | undefined {
  const { envelope, inCluster } = subject;
  const { entries, error, warn } = readListAnnotation(envelope, CONNECTION_DETAILS, report);
  if (entries.length === 0) return undefined;
  const details = new Map<string, ConnectionDetail>();
  for (const entry of entries) {
    const at = entry.indexOf("=");
    const detail = { key: entry.slice(0, at).trim(), path: entry.slice(at + 1).trim() };
    const fault = at < 0 ? `${JSON.stringify(entry)} is not KEY=PATH, such as name=id.` : faultIn(detail, subject);
    if (fault) error(fault);
    else if (details.has(detail.key)) error(`has the key ${detail.key} twice. Rename one.`);
    else details.set(detail.key, detail);
  }
  if (!inCluster) warn("has no effect: the command line writes no Secrets");
  else if (!envelope.spec.writeConnectionSecretToRef)
    warn("has no effect: name the Secret in spec.writeConnectionSecretToRef");
  else return [...details.values()];
  return undefined;
}
