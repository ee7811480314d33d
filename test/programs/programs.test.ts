import { readdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { CliFolder, eventually, withSandbox } from "../support/cli.ts";

/** Three lines, so that a test's own begin at the fourth. */
const PRELUDE = `import { aws, dynamodb } from "evenkeel";
const keys = { region: "eu-west-1", hashKey: "id", attribute: [{ name: "id", type: "S" }], billingMode: "PAY_PER_REQUEST" };
const orders = new dynamodb.Table("orders", keys);
`;
const tagged = (value: string) => `new dynamodb.Table("other", { ...keys, tags: { note: ${value} } });`;
const optioned = (options: string) => `new dynamodb.Table("other", keys, ${options});`;

describe.concurrent("a program", () => {
  it.for(["infra.ts", "infra.js", "infra.mjs", "infra.mts"])(
    "in %s passes outputs whole and in text, with nothing installed",
    async (file, test) => {
      const { cli, sandbox } = await withSandbox(test);
      cli.write(
        file,
        `${PRELUDE}console.log("noise");\nawait 0;\nnew dynamodb.Table("other", { ...keys, tags: { whole: orders.arn, within: \`of-\${orders.id}\` } });`,
      );
      const { stdout, stderr } = await cli.ok("apply", "-f", file, "--yes", "--json");
      expect([JSON.parse(stdout).writes, stderr.includes("noise")]).toEqual([2, true]);
      expect(sandbox.table("eu-west-1", "other")?.tags).toMatchObject({
        whole: sandbox.table("eu-west-1", "orders")?.description.TableArn,
        within: "of-orders",
      });
    },
  );

  it.for([
    ["adding", tagged('"a" + orders.arn'), "cannot be added"],
    ["a method", tagged("orders.arn.toUpperCase()"), "has no toUpperCase()"],
    ["a length", tagged("orders.arn.length"), "has no length"],
    ["another case", tagged("String(orders.arn).toUpperCase()"), "tags.note holds an output that has been changed"],
    ["encoding", tagged("encodeURIComponent(orders.arn)"), "has been changed as text"],
    ["cutting it short", tagged("String(orders.id).slice(0, 8)"), "has been changed as text"],
    ["splitting it", tagged('String(orders.arn).split(":")[4]'), "has been changed as text"],
    ["replacing in it", tagged('String(orders.arn).replace("arn", "id")'), "has been changed as text"],
    ...["", "a", "ab"].map((before) => [
      `base64 after "${before}"`,
      tagged(`Buffer.from(["${before}", orders.arn].join("")).toString("base64")`),
      "has been changed as text",
    ]),
    ["spreading", 'new dynamodb.Table("other", { ...keys, tags: { ...orders.tags, a: "b" } });', "has no keys"],
    ["an object in a list's text", 'new dynamodb.Table("other", { ...keys, list: [String({})] });', "list[0] holds"],
    ["a promise in text", tagged('String(Promise.resolve("a"))'), "an object was used as text"],
    ["an empty external name", optioned('{ externalName: "" }'), 'The option externalName is ""'],
    ["a null ProviderConfig", optioned("{ providerConfig: null }"), "The option providerConfig is null"],
    [
      "a call to the library",
      'await (await import("evenkeel")).apply({ program: () => new dynamodb.Table("other", keys) });',
      "cannot call the library",
    ],
    ["a whole resource", tagged("orders"), "a whole resource"],
    ["a resource in text", tagged("String(orders)"), "a whole resource"],
    ["an object in text", tagged("String({})"), "an object was used as text"],
    ["a promise", tagged('Promise.resolve("a")'), "Await it"],
    [
      "an output as a key",
      'new dynamodb.Table("other", { ...keys, tags: { [orders.id]: "a" } });',
      "an output for a key",
    ],
    ["an output as a name", "new dynamodb.Table(orders.id, keys);", "name cannot come from an output"],
    ["a misspelt option", optioned("{ protekt: true }"), 'Did you mean "protect"?'],
    [
      "a misspelt field",
      'new dynamodb.Table("other", { ...keys, hashkey: "id" });',
      'hashkey: unknown field. Did you mean "hashKey"?',
    ],
    ["a name that is taken", 'new dynamodb.Table("orders", keys);', "already declared at infra.ts:3"],
    ["a throw", 'throw new Error("no budget");', "no budget"],
    ["a late throw", 'setTimeout(() => { throw new Error("too late"); });', "too late"],
    ["bad syntax", "const = 1;", "Unexpected token"],
  ])("is stopped at its own line by %s, before any call", async ([, line, message], test) => {
    const { cli, sandbox } = await withSandbox(test);
    cli.write("infra.ts", PRELUDE + line);
    const { stderr } = await cli.exits(1, "apply", "-f", "infra.ts", "--yes");
    expect([stderr.split("\n")[0], sandbox.calls]).toEqual([expect.stringMatching(/^infra\.ts:4: error: /), []]);
    expect(stderr).toContain(message);
  });

  it("does not have its resources pruned when only its folder is named", async (test) => {
    const { cli, tableNames } = await withSandbox(test);
    cli.write("infra.ts", PRELUDE);
    await cli.ok("apply", "-f", "infra.ts", "--yes");
    const { stderr } = await cli.exits(1, "apply", "-f", ".", "--yes", "--prune", "--allow-destroy", "*");
    expect([stderr, tableNames()]).toEqual([expect.stringContaining("infra.ts: error: was not run"), ["orders"]]);
  });

  it("can log an output, which shows as its name", async (test) => {
    const cli = new CliFolder(test);
    cli.write("infra.ts", `${PRELUDE}console.log(orders.arn);`);
    expect((await cli.ok("synth", "-f", "infra.ts")).stderr).toContain("[output dynamodb.Table/orders#arn]");
  });

  it("keeps an output whole within JSON, whatever its key", async (test) => {
    const cli = new CliFolder(test);
    cli.write("infra.ts", PRELUDE + tagged('JSON.stringify({ team: orders.tagsAll["example.com/team"] })'));
    const { items } = JSON.parse((await cli.ok("synth", "-f", "infra.ts", "--json")).stdout);
    expect(items[1].spec.forProvider.tags.note).toBe(
      `{"team":"\${ref:dynamodb.Table/orders#tagsAll["example.com/team"]}"}`,
    );
  });

  it("is not applied if it ends early, sets an exit code or declares nothing, and is whole if it forgets to await", async (test) => {
    const { cli, tableNames } = await withSandbox(test);
    cli.write("infra.ts", `${PRELUDE}setTimeout(() => { ${optioned("{}")} }, 50);`);
    await cli.ok("apply", "-f", "infra.ts", "--yes");
    for (const text of [
      `${PRELUDE}process.exit(0);`,
      `${PRELUDE}process.exitCode = 1;`,
      `${PRELUDE}await new Promise(() => {});`,
      "export {};",
    ]) {
      cli.write("infra.ts", text);
      await cli.exits(1, "apply", "-f", "infra.ts", "--yes", "--prune", "--allow-destroy", "*");
    }
    expect(tableNames()).toEqual(["orders", "other"]);
  });

  it("turns its options into a manifest's controls, keeps plain text plain, and deploys nothing by itself", async (test) => {
    const cli = new CliFolder(test);
    const config = 'const prod = new aws.ClusterProviderConfig("prod", { credentials: { source: "IRSA" } });';
    // biome-ignore-start lint/suspicious/noTemplateCurlyInString: this text must not be taken for a template
    const options =
      '{ dependsOn: [orders], exclusive: ["tags", "replica"], protect: true, retain: true, retryAfter: "5m", providerConfig: prod, initial: { tags: { a: "${ref:x}" } } }';
    cli.write("infra.ts", PRELUDE + config + optioned(options));
    expect(JSON.parse((await cli.ok("synth", "-f", "infra.ts", "--json")).stdout).items[2]).toMatchObject({
      metadata: {
        annotations: {
          "evenkeel.dev/depends-on": "dynamodb.Table/orders",
          "evenkeel.dev/exclusive": "tags, replica",
          "evenkeel.dev/protect": "true",
          "evenkeel.dev/retry-after": "5m",
        },
      },
      spec: {
        deletionPolicy: "Orphan",
        providerConfigRef: { name: "prod", kind: "ClusterProviderConfig" },
        initProvider: { tags: { a: "$${ref:x}" } },
      },
    });
    // biome-ignore-end lint/suspicious/noTemplateCurlyInString: as above
    expect(readdirSync(cli.folder)).toEqual(["infra.ts"]);
  });

  it("is run again by watch when a module that it imports changes", async (test) => {
    const { cli, tableNames } = await withSandbox(test);
    cli.write(
      "infra.ts",
      `${PRELUDE}import { names } from "./names.mjs";\nfor (const name of names) new dynamodb.Table(name, keys);`,
    );
    cli.write("names.mjs", "export const names = [];");
    cli.start(["watch", "-f", "infra.ts"]);
    await eventually(() => expect(tableNames()).toEqual(["orders"]));
    cli.write("names.mjs", 'export const names = ["carts"];');
    await eventually(() => expect(tableNames()).toEqual(["carts", "orders"]));
  });
});
