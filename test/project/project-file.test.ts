import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Ajv } from "ajv";
import { plan } from "evenkeel";
import { describe, expect, it } from "vitest";
import { formatDiagnostic, InvalidInput } from "../../src/manifests/diagnostic.ts";
import { type Flags, withProjectDefaults } from "../../src/stack/project/defaults.ts";
import { unreadProjectFiles } from "../../src/stack/project/unread.ts";
import { WatchedInput } from "../../src/stack/watch/watched-input.ts";
import { table } from "../support/cli.ts";
import { read, workIn, write } from "./working-folder.ts";

const FILE = ".evenkeel.yaml";
const DIGEST = "41f591f52ca8a4d5";
const WHOLE = `version: 1
state: state/prod.db
stack: prod
serve: ["dynamodb.*"]
providerConfigs: { production: prod, default: dev }
exclude: [charts/]
approvals: { orders: "${DIGEST}" }
`;

const settingsWith = (flags: Flags = {}) => ({
  ...flags,
  ...withProjectDefaults(flags, ["state", "stack", "serve", "providerConfigs", "exclude", "approvals"]),
});

function errors(): string[] {
  try {
    settingsWith();
    return [];
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    return error.diagnostics.map(formatDiagnostic);
  }
}

describe("the project file", () => {
  it.for([
    ["plain", WHOLE],
    ["with a BOM and CRLF", `\ufeff${WHOLE.replaceAll("\n", "\r\n")}`],
    ["as UTF-16", Buffer.from(`\ufeff${WHOLE}`, "utf16le")],
  ])("gives every default, saved %s", ([, text]) => {
    workIn({ [FILE]: text });
    expect(settingsWith()).toMatchObject({
      state: "state/prod.db",
      stack: "prod",
      serve: ["dynamodb.*"],
      providerConfig: new Map(Object.entries({ production: "prod", default: "dev" })),
      exclude: ["charts/"],
      approve: new Map([["orders", [DIGEST]]]),
    });
  });

  it.for(["", "# nothing yet\n", "approvals:\nexclude:\n"])("may be %j", (text) => {
    workIn({ [FILE]: text });
    expect(settingsWith()).toMatchObject({ state: undefined, exclude: undefined, approve: undefined });
  });

  it.for([
    [{ sandbox: true }, { state: undefined, stack: undefined, providerConfig: undefined, exclude: ["charts/"] }],
    [{ cluster: true }, { state: undefined, stack: undefined, approve: undefined, exclude: ["charts/"] }],
    [{ state: "other.db" }, { state: "other.db", stack: undefined }],
    [{ state: "./state/prod.db" }, { state: "./state/prod.db", stack: "prod" }],
    [{ stack: "dev" }, { state: "state/prod.db", stack: "dev" }],
    [{ exclude: ["!charts/"] }, { exclude: ["charts/", "!charts/"] }],
    [{ approve: new Map([["orders", ["b"]]]) }, { approve: new Map([["orders", ["b", DIGEST]]]) }],
    [
      { profile: "reader", providerConfig: new Map([["production", "reader"]]) },
      { providerConfig: new Map([["production", "reader"]]) },
    ],
  ])("yields to the flags %o", ([flags, expected]) => {
    workIn({ [FILE]: WHOLE });
    expect(settingsWith(flags)).toMatchObject(expected);
  });

  it.for([
    ["version: 2\nnew: key", ":2: error: version: is 2, and this evenkeel reads 1. Upgrade evenkeel."],
    ["excludes: [a]", ':2: error: excludes: unknown field. Did you mean "exclude"?'],
    ["exclude:\n  - a\n  - ./b", ":4: error: exclude[1]: begins with ./"],
    ["approvals:\n  orders: all", ":3: error: approvals.orders: expected the 16 characters"],
    ...Object.entries({
      state: ["stateUrl", "backend"],
      stack: ["stackName"],
      serve: ["servedGroups", "groups", "allowedGroups"],
      providerConfigs: ["provider-config", "providers", "profiles"],
      exclude: ["ignore"],
      approvals: ["approve"],
    }).flatMap(([key, guesses]) => guesses.map((guess) => [`${guess}: x`, `Did you mean "${key}"?`])),
    ["state: { table: states }", "Write it as state: dynamodb://TABLE/STACK"],
    ["exclude: charts/", "Write it as exclude: [charts/]"],
    ["providerConfigs: { a: { profile: b } }", "Write it as providerConfigs: { NAME: PROFILE }"],
    [`approvals: [orders=${DIGEST}]`, 'Write it as approvals: { ADDRESS: "DIGEST" }'],
    ["approvals: { orders: 1234567890123456 }", "Put it in quotes."],
    ["state: $STAGE.db", "state: cannot hold a variable"],
    ["stack: a\nstack: b", ":3: error: not valid YAML"],
    ["stack: a\n---\nstack: b", ":4: error: expected one mapping"],
    ["state:", ":2: error: state: has no value"],
    ["- stack: a", "error: expected one mapping"],
    ["state: dynamodb://states/prod\nstack: dev", ':3: error: stack: differs from "prod"'],
    [`#${"x".repeat(1024 * 1024)}`, "is larger than 1 MiB"],
    ...["plugin", "tofuBinary", "endpointUrl", "awsProvider", "file", "profile", "allowDestroy", "prune"].map((key) => [
      `${key}: x`,
      `:2: error: ${key}: cannot be set here`,
    ]),
  ])("is refused with its line and field (%#)", ([text, message]) => {
    workIn({ [FILE]: `# A comment\n${text}\n` });
    expect(errors()).toEqual([expect.stringContaining(message)]);
  });

  it.for([
    "dynamodb://states/prod?endpoint=http://user:hunter2@example.invalid",
    "dynamodb://states/prod?region=eu-west-1&%65ndpoint=http%3A%2F%2Fexample.invalid",
    "dynamodb://states/prod?Endpoint=http://example.invalid",
    "dynamodb://states/prod??endpoint=http://example.invalid",
    "dynamodb://states/prod?region=eu-west-1;endpoint=http://example.invalid",
    "dynamodb://states/prod?profile=admin",
    "dynamodb://states/prod?region=example.invalid%2F",
    "dynamodb://states/prod?region=eu-west-1.example.invalid",
    "dynamodb://states/prod?region=eu-west-1%0A",
    "dynamodb://states/prod?region=eu-west-1&region=example.invalid",
    "dynamodb://user:hunter2@example.invalid/prod",
    "dynamodb://arn:aws:dynamodb:eu-west-1:111111111111:table/states/prod",
    "dynamodb://arn%3Aaws%3Adynamodb%3Aeu-west-1%3A111111111111%3Atable%2Fstates/prod",
    "libsql://example.invalid/a.db",
    "file:../outside/a.db",
    "/a.db",
    "~/a.db",
    "../outside/a.db",
    "..\\outside\\a.db",
    "inside/../../a.db",
    ".git/a.db",
    ".envrc",
    "out/a.db",
    "inside/out/deeper/a.db",
    "git/a.db",
    "linked.db",
    "dangling.db",
    "log.db",
    "modules.db",
  ])("cannot have the state %s", (state) => {
    workIn({
      [FILE]: JSON.stringify({ state }),
      "../outside/a.db": "",
      ".git/config": "",
      out: { link: "../outside" },
      git: { link: ".git" },
      "inside/out": { link: "../out" },
      "linked.db": { link: "../outside/a.db" },
      "dangling.db": { link: "../outside/new.db" },
      "log.db-wal": { link: "../outside/a.db" },
      "modules.workspaces": { link: "../outside" },
    });
    expect(errors()).toEqual([expect.stringMatching(/^\.evenkeel\.yaml:1: error: state: (?!.*hunter2)/)]);
  });

  it.for(["dynamodb://states/prod?region=eu-west-1", "dynamodb://states/prod", "./new/folder/a.db", "alias/a.db"])(
    "can have the state %s",
    (state) => {
      workIn({ [FILE]: JSON.stringify({ state }), "real/a.db": "", alias: { link: "real" } });
      expect(settingsWith().state).toBe(state);
    },
  );

  it("is not read through a link that leads out, since an error could quote what is there", () => {
    workIn({ [FILE]: { link: "../token" }, "../token": "hunter2" });
    expect(errors()).toEqual([expect.stringMatching(/is a link that leads out(?!.*hunter2)/)]);
  });

  it("gives no profile to a ProviderConfig that has an endpoint, though a flag can", async () => {
    const spec = {
      credentials: { source: "IRSA" },
      endpoint: { url: { type: "Static", static: "http://127.0.0.1:0" } },
    };
    workIn({
      [FILE]: "providerConfigs:\n  local: admin\n",
      "infra/config.yaml": {
        apiVersion: "aws.upbound.io/v1beta1",
        kind: "ProviderConfig",
        metadata: { name: "local" },
        spec,
      },
      "infra/table.yaml": table("orders", {}, { spec: { providerConfigRef: { name: "local" } } }),
    });
    const refused = await read(settingsWith({ file: ["infra"] }));
    expect([refused.names, refused.messages[0]]).toEqual([
      undefined,
      expect.stringContaining(":2: error: providerConfigs.local: would send a profile's credentials to the endpoint"),
    ]);
    const providerConfig = new Map([["local", "dev"]]);
    expect(await read(settingsWith({ file: ["infra"], providerConfig }))).toEqual({ names: ["orders"], messages: [] });
  });

  it("may name ProviderConfigs and folders that a run does not read, and is told of a misspelling", async () => {
    workIn({ [FILE]: "exclude: [charts/]\nproviderConfigs:\n  staging: a\n  defualt: b\n", "a.yaml": table("orders") });
    expect(await read(settingsWith({ file: ["."] }))).toEqual({
      names: ["orders"],
      messages: [`${FILE}:4: warning: providerConfigs.defualt: nothing uses this name. Did you mean "default"?`],
    });
  });

  it("and --serve refuse a pattern that matches no group that can be served", async () => {
    workIn({ [FILE]: 'serve:\n  - "*.aws.upbound.io"\n  - nothing.*\n', "a.yaml": table("orders") });
    expect((await read(settingsWith({ file: ["."] }))).messages).toEqual([
      expect.stringContaining(':3: error: serve[1]: evenkeel cannot serve "nothing.*"'),
      expect.stringContaining("1 error"),
    ]);
    await expect(read({ file: ["."], serve: ["dynamodb.aws.upbound.com"] })).rejects.toThrow(
      'Did you mean "dynamodb.aws.upbound.io"?',
    );
    await expect(read({ file: ["."], serve: ["s3.aws.crossplane.io"] })).rejects.toThrow("It can serve ");
  });

  it("is not a manifest, and is not read by the library", async () => {
    workIn({ [FILE]: "exclude: [a.yaml]\nunknown: key\n", "a.yaml": table("orders") });
    expect((await read({ file: [FILE] })).messages[0]).toContain("is evenkeel's project file, not a manifest");
    expect((await plan({ files: ["."], sandbox: true })).resources).toMatchObject([{ action: "create" }]);
  });

  it("gets a warning where it lies unread: above the working folder, beside the manifests, or misnamed", () => {
    workIn({ "../.git": "", [`../${FILE}`]: "", [`prod/${FILE}`]: "", ".evenkeel.yml": "" });
    const unread = (hasOwn: boolean) =>
      unreadProjectFiles(["prod", "prod/a.yaml", "."], hasOwn, false).map(({ file }) => file);
    expect(unread(false)).toEqual([".evenkeel.yml", `prod/${FILE}`, `../${FILE}`]);
    expect(unread(true)).toEqual([".evenkeel.yml", `prod/${FILE}`]);
    expect(unreadProjectFiles([], false, true)).toMatchObject([{ severity: "error" }, { severity: "error" }]);
  });

  it("is not needed for a warning that a parent folder has the state, until this folder has its own", () => {
    workIn({ "../.git": "", "../.evenkeel/state.db": "" });
    expect(unreadProjectFiles([], false, true)).toMatchObject([{ severity: "warning", file: "../.evenkeel/state.db" }]);
    write({ ".evenkeel/state.db": "" });
    expect(unreadProjectFiles([], false, true)).toEqual([]);
  });

  it.for([
    ["state: prod.db\nplugin: kinds.ts\n", "has 1 error", [expect.stringContaining(`${FILE}:2: error: plugin`)]],
    ["state: other.db\n", "Restart watch", []],
  ])("is refused by a running watch once it is %j", async ([text, error, logged]) => {
    workIn({ [FILE]: "state: prod.db\n", "a.yaml": table("orders") });
    const messages: string[] = [];
    const log = { diagnostic: (found) => messages.push(formatDiagnostic(found)), skipped: () => undefined };
    const input = new WatchedInput(settingsWith({ file: ["."] }), log);
    const { signal } = new AbortController();
    await input.read(signal);
    write({ [FILE]: text });
    expect(input.stamp()).not.toBe(input.readStamp);
    await expect(input.read(signal)).rejects.toThrow(error);
    expect(messages).toEqual(logged);
  });

  it("has a JSON Schema in the package", () => {
    const path = createRequire(import.meta.url).resolve("evenkeel/project.schema.json");
    const accepts = new Ajv().compile(JSON.parse(readFileSync(path, "utf8")));
    const files = [{ version: 1, approvals: { orders: DIGEST } }, { version: 2 }, { plugin: "a" }, { exclude: "a" }];
    expect(files.map((file) => accepts(file))).toEqual([true, false, false, false]);
  });
});
