// What evenkeel stores and reads back. The valid inputs are those that a release wrote.

import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { encodeRecord, serializeRecord } from "../../src/model/record-format.ts";
import { StoreError } from "../../src/model/store.ts";
import { UserError } from "../../src/model/user-error.ts";
import { isFromLaterVersion, parseIdentity } from "../../src/operator/objects/identity.ts";
import { pack, unpack } from "../../src/operator/store/packing.ts";
import { encodePrivateOutput, PRIVATE_OUTPUT, privateOutputIn } from "../../src/pulumi/state/private-output.ts";
import { exportOf, parseExport } from "../../src/stores/transfer.ts";
import {
  anyScalar,
  attempt,
  damagedBytes,
  damagedJson,
  damagedText,
  fuzz,
  nested,
  REFUSED,
  SECRET,
} from "../support/fuzz.ts";

const fixture = (name: string) =>
  readFileSync(new URL(`../releases/fixtures/0.1.0-7931239/${name}`, import.meta.url), "utf8");
const { stackId, records: RECORDS } = parseExport(fixture("command/export.json"), "export.json");
const record = fc.constantFrom(...RECORDS.filter(({ external }) => external));

/** It is damaged both as text and as JSON. */
const damaged = (valid: fc.Arbitrary<object>) =>
  fc.oneof(
    damagedText(
      valid.map((value) => JSON.stringify(value)),
      [...'{}[]",:\\0'],
    ),
    fc.constant(`key = ${SECRET}`),
    damagedJson(valid).map((value) => JSON.stringify(value)),
  );

describe("a state's export", () => {
  const flags = fc.constantFrom(undefined, { state: "state.db" });
  const side = fc.constantFrom(undefined, "operator");
  const state = fc.record({
    stackId: fc.constant(stackId),
    records: fc.array(record, { maxLength: 1 }),
    operator: side,
    managedBy: side,
    flags,
  });
  const read = (text: string) => attempt(() => parseExport(text, "export.json"), StoreError);

  it("is read back as it was written", () =>
    fuzz(
      50,
      fc.property(state, (written) => {
        expect(read(JSON.stringify(exportOf(written)))).toEqual(written);
      }),
    ));

  it("that is damaged is refused without being quoted, or can be exported again with the same records", () =>
    fuzz(
      300,
      fc.property(damaged(state.map(exportOf)), (text) => {
        const imported = read(text);
        if (imported === REFUSED) return;
        expect(imported.records.length).toBe(JSON.parse(text).records.length);
        expect(JSON.stringify(exportOf(read(JSON.stringify(exportOf(imported)))).records)).toBe(
          JSON.stringify(exportOf(imported).records),
        );
      }),
    ));
});

describe("a record in the operator's Secrets", () => {
  const withData = (head, bytes: Buffer) => ({ ...head, data: { "record.json.gz": bytes.toString("base64") } });

  it("is read back as it was written, with any private state", () =>
    fuzz(
      50,
      fc.property(record, nested(anyScalar), (one, privateState) => {
        const written = { ...one, external: { ...one.external, privateState } };
        const { head, parts } = pack(written);
        expect(JSON.stringify(unpack(head, parts).external.privateState)).toBe(JSON.stringify(privateState));
        expect(unpack(head, parts)).toEqual(written);
      }),
    ));

  it("whose bytes are damaged is refused, or is the record that was written", () => {
    const cases = record.chain((one) =>
      fc.tuple(fc.constant(one), damagedBytes(fc.constant(gzipSync(serializeRecord(one))))),
    );
    return fuzz(
      100,
      fc.property(cases, ([one, bytes]) => {
        const found = attempt(() => unpack(withData(pack(one).head, bytes), []), StoreError);
        if (found !== REFUSED) expect(found).toEqual(one);
      }),
    );
  });

  it("whose JSON is damaged is refused without being quoted, or is a record of that address", () => {
    const cases = record.chain((one) => fc.tuple(fc.constant(one), damaged(fc.constant(encodeRecord(one)))));
    return fuzz(
      100,
      fc.property(cases, ([one, text]) => {
        const found = attempt(() => unpack(withData(pack(one).head, gzipSync(text)), []), StoreError);
        if (found !== REFUSED) expect(unpack(pack(found).head, []).address).toBe(one.address);
      }),
    );
  });
});

it("a damaged identity annotation is ignored, or has the address that it names", () => {
  const annotations = JSON.parse(fixture("operator/objects.json")).flatMap(
    ({ metadata }) => metadata.annotations?.["evenkeel.dev/identity"] ?? [],
  );
  const valid = fc.constantFrom(...annotations).map((text) => JSON.parse(text));
  return fuzz(
    300,
    fc.property(damaged(valid), (text) => {
      const [identity, isLater] = [parseIdentity(text), isFromLaterVersion(text)];
      if (identity) expect([identity.address, isLater]).toEqual([JSON.parse(text).address, false]);
    }),
  );
});

it("a damaged private output in Pulumi's state is refused without being quoted, or has the instance that it names", () => {
  const valid = record.map(({ external }) =>
    JSON.parse(
      encodePrivateOutput({ instance: "one", external: { ...external, owned: [], privateState: SECRET } }).reveal(),
    ),
  );
  return fuzz(
    300,
    fc.property(damaged(valid), (text) => {
      const privateOutput = attempt(() => privateOutputIn({ [PRIVATE_OUTPUT]: text }), UserError);
      if (privateOutput !== REFUSED) expect(privateOutput.instance).toBe(JSON.parse(text).instance);
    }),
  );
});
