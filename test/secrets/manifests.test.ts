import { describe, expect, it } from "vitest";
import { load } from "../manifests/load.ts";
import { database, resource } from "../support/cloud-control.ts";
import { manifest, table } from "../support/manifests.ts";
import { leaksIn, marker, secretOf, slot } from "./marker.ts";

const VALUE = slot("value");
const SECRET = secretOf({ value: marker("a") });
const withPassword = database({ Password: VALUE });
const ourTable = (fields: object) => ({
  ...table({ billingMode: "PAY_PER_REQUEST", ...fields }),
  apiVersion: "dynamodb.evenkeel.dev/v1beta1",
});
const workspace = (fields: object) =>
  manifest("tf.evenkeel.dev/v1beta1", "Workspace", { source: "Inline", module: "", ...fields }, { name: "w" });
const revealed = (input: object[]) => load(input).resources[0]?.sensitive?.reveal().spec;
const inNamespace = (object: { metadata: object }, namespace: string) => ({
  ...object,
  metadata: { ...object.metadata, namespace },
});

describe("a secret in a manifest", () => {
  it("comes from stringData or data, and is in nothing that a resource serializes", () => {
    const encoded = { ...SECRET, stringData: undefined, data: { value: Buffer.from("pässword\n").toString("base64") } };
    expect(revealed([withPassword, encoded])).toMatchObject({ state: { Password: "pässword\n" } });
    expect(leaksIn(load([withPassword, SECRET]).resources)).toEqual([]);
  });

  it("is plain text after a second $, and in Crossplane's groups", () => {
    expect(load([database({ Storage: `$${VALUE}` })])).toMatchObject({
      messages: [],
      specs: [{ state: { Storage: VALUE } }],
    });
    expect(load([table({ billingMode: "PAY_PER_REQUEST", tags: { a: VALUE } }), SECRET])).toMatchObject({
      messages: [
        expect.stringMatching(
          /warning: .* is taken as plain text: \$\{secret:…\} works only in the evenkeel.dev.* Change its apiVersion/,
        ),
      ],
      specs: [{ tags: { a: VALUE } }],
    });
  });

  it("means the same as secretKeyRef in a Workspace, but leaves no digest in the spec", () => {
    const secretKeyRef = { name: "app", key: "value" };
    const short = workspace({ env: [{ name: "TOKEN", value: VALUE }], vars: [{ key: "password", value: VALUE }] });
    const long = workspace({ env: ["TOKEN", "TF_VAR_password"].map((name) => ({ name, secretKeyRef })) });
    const { messages, specs } = load([short, SECRET]);
    expect([messages, specs]).toEqual([[], [{ ...load([long, SECRET]).specs[0], secretsDigest: undefined }]]);
  });

  it.each(["*", "!", "!!", "!x{", "!<", "!x%"])(
    "is not quoted by the YAML error for a value that begins with %s",
    (start) => {
      for (const value of [`${start}zq7Marker9xv`, `${start}zq7Marker9xv!a`]) {
        const { messages } = load(
          `apiVersion: v1\nkind: Secret\nmetadata: { name: app }\nstringData:\n  value: ${value}\n`,
        );
        expect([messages, leaksIn(messages)]).toEqual([
          [expect.stringMatching(/^a.yaml:\d: error: not valid YAML/)],
          [],
        ]);
      }
    },
  );

  it.each([
    [
      "a missing Secret",
      [withPassword],
      /a.yaml:\d+: error: spec.forProvider.desiredState.Password: the key value of the Secret app is not in the files. Add that Secret.*--allow-missing-secrets/,
    ],
    ["a misspelt key", [withPassword, secretOf({ valeu: marker("a") })], /Did you mean "valeu"\?/],
    [
      "another namespace's Secret",
      [inNamespace(withPassword, "shop"), inNamespace(SECRET, "bank")],
      /Secret shop\/app is not in the files/,
    ],
    [
      "a namespace in the name",
      [database({ Password: slot("value", "bank/app") })],
      /expected \$\{secret:NAME#KEY\}.* own namespace/,
    ],
    [
      "the secret itself between the braces",
      [database({ Password: `\${secret:${marker("a")}}` })],
      /expected \$\{secret:NAME#KEY\}/,
    ],
    [
      "a number that YAML has parsed",
      [withPassword, { ...SECRET, stringData: { value: 1e3 } }],
      /is not text.* Put it in quotes/,
    ],
    [
      "data that is not base64",
      [withPassword, { ...SECRET, stringData: undefined, data: { value: `${marker("a")}!` } }],
      /is not base64/,
    ],
    [
      "data that is not text",
      [withPassword, { ...SECRET, stringData: undefined, data: { value: "/w==" } }],
      /is not UTF-8 text/,
    ],
    [
      "a Secret that SOPS has encrypted",
      [withPassword, secretOf({ value: "ENC[AES256_GCM,data:x]" })],
      /is still encrypted/,
    ],
    ["a map's key", [ourTable({ tags: { [VALUE]: "x" } }), SECRET], /a key cannot hold a secret/],
    [
      "a key in JSON text",
      [resource("r", "A::B::C", JSON.stringify({ Variables: { [VALUE]: "x" } })), SECRET],
      /has a secret outside the values/,
    ],
    ["a whole desiredState", [resource("r", "A::B::C", VALUE), SECRET], /has a secret outside the values/],
    [
      "an external name",
      [database({}, { annotations: { "crossplane.io/external-name": VALUE } }), SECRET],
      /external-name"\]: cannot hold a secret/,
    ],
    [
      "a ProviderConfig's name",
      [database({}, { spec: { providerConfigRef: { name: VALUE } } }), SECRET],
      /providerConfigRef.name: cannot hold a secret/,
    ],
    [
      "a value that does not fit",
      [ourTable({ tags: { a: VALUE } }), secretOf({ value: marker("a").repeat(20) })],
      /tags.a: the sensitive value does not fit this field: a tag value may have at most 256/,
    ],
    [
      "part of a Workspace's variable",
      [workspace({ vars: [{ key: "url", value: `pg://${VALUE}` }] }), SECRET],
      /only as one whole/,
    ],
    ["a Workspace's varmap", [workspace({ varmap: { a: VALUE } }), SECRET], /In this kind, vars, env can hold one/],
  ])("is refused for %s, and is not quoted", (_, input, message) => {
    const { messages } = load(input);
    expect(messages[0]).toMatch(message);
    expect(leaksIn(messages)).toEqual([]);
  });
});
