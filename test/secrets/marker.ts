import { createHash } from "node:crypto";
import { gunzipSync } from "node:zlib";
import { digestOf } from "../../src/model/json.ts";

// It shares no code with the engine's own search, so that a form which that misses is not missed here too.

/** Every marker has this in it, and no escaping changes it. */
const CORE = "zq7Marker9xv";

/** A value that tags, policies and passwords all accept, and that URLs and JSON must escape. */
export const marker = (label: string): string => `${label}+${CORE}/${label}=`;

export const slot = (key: string, name = "app"): string => `\${secret:${name}#${key}}`;

export const secretOf = (stringData: Record<string, string>, name = "app", namespace?: string) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name, namespace },
  stringData,
});

function formsOf(values: readonly string[]): Record<string, string> {
  const bytes = Buffer.from(CORE);
  const aligned = (offset: number): string => bytes.subarray(offset, offset + 9).toString("base64");
  const unsalted = values.flatMap((value) => [
    [`digest of ${value}`, digestOf(value)],
    [`SHA-256 of ${value}`, createHash("sha256").update(value).digest("hex").slice(0, 16)],
  ]);
  return {
    text: CORE,
    ...Object.fromEntries([0, 1, 2].map((offset) => [`base64 at ${offset}`, aligned(offset)])),
    hex: bytes.toString("hex"),
    URL: [...bytes].map((byte) => `%${byte.toString(16)}`).join(""),
    JSON: [...bytes].map((byte) => `\\u00${byte.toString(16)}`).join(""),
    ...Object.fromEntries(unsalted),
  };
}

/** The text of each gzip stream that is in base64, as the operator's records are. */
export function unpacked(text: string): string[] {
  return [...text.matchAll(/H4sI[A-Za-z\d+/]+=*/g)].map(([found]) =>
    gunzipSync(Buffer.from(found, "base64")).toString(),
  );
}

/** Where a marker shows, in any form. `values` are searched for as unsalted digests too. */
export function leaksIn(output: unknown, values: readonly string[] = []): string[] {
  const whole = typeof output === "string" ? output : JSON.stringify(output);
  return [whole, ...unpacked(whole)].flatMap((text) =>
    Object.entries(formsOf(values)).flatMap(([form, sought]) => {
      const at = text.toLowerCase().indexOf(sought.toLowerCase());
      return at < 0 ? [] : `${form}: …${text.slice(Math.max(0, at - 150), at + 60)}…`;
    }),
  );
}

/** An error message that quotes a value in each way that a service might. */
export function quoting(value: string): string {
  const base64 = ["", "a", "ab"].map((start) => Buffer.from(`${start}${value}.`).toString("base64"));
  const json = JSON.stringify(JSON.stringify(value)).replaceAll("/", "\\/");
  const forms = [value, value.toUpperCase(), json, encodeURIComponent(value), Buffer.from(value).toString("hex")];
  return `Invalid value: ${[...forms, ...base64].join(" | ")}`;
}
