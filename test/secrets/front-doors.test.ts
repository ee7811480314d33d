import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { apply, dynamodb, plan, secret } from "evenkeel";
import { describe, expect, it } from "vitest";
import { withSandbox } from "../support/cli.ts";
import { DATABASE, database, LINK, link, ref } from "../support/cloud-control.ts";
import { leaksIn, marker, secretOf, slot } from "./marker.ts";

const [OLD, NEW] = [marker("old"), marker("new")];
const KEYS = {
  region: "eu-west-1",
  hashKey: "id",
  attribute: [{ name: "id", type: "S" }],
  billingMode: "PAY_PER_REQUEST",
};

/** All that evenkeel has written in a folder, byte for byte. */
function filesIn(folder: string): string[] {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const own = files.filter(({ name }) => name !== "tables.yaml");
  return own.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1"));
}

describe.concurrent("a marker", () => {
  it("is in no command's output and in no file, and a saved plan holds to its value", async (test) => {
    const { cli, sandbox } = await withSandbox(test);
    for (const schema of [DATABASE, LINK]) sandbox.addSchema(schema);
    const declared = [
      database({ Password: slot("value"), Tags: [{ Key: "token", Value: slot("value") }] }),
      link({ Target: slot("value") }, "source"),
      link({ Target: `to ${ref("source#properties.Target")}` }),
    ];
    const withValue = (value: string) => cli.declare(...declared, secretOf({ value }));
    withValue(OLD);
    const printed = [await cli.apply("--json")];
    withValue(NEW);
    const [imported, ...others] = await Promise.all([
      cli.ok("import", DATABASE.typeName, "--region", "eu-west-1"),
      cli.ok("plan", "-f", "tables.yaml", "--markdown", "--out", "saved.json"),
      cli.ok("describe", "db", "--json"),
      cli.ok("state", "export"),
    ]);
    expect(imported.stderr).toContain("left out, because cloudcontrol.Resource/db already manages it");

    withValue(marker("other"));
    printed.push(imported, ...others, await cli.exits(1, "apply", "-f", "tables.yaml", "--plan", "saved.json"));
    expect(sandbox.cloudResources(DATABASE.typeName)[0]?.properties.Password).toBe(OLD);
    withValue(NEW);
    printed.push(await cli.ok("apply", "-f", "tables.yaml", "--plan", "saved.json"));
    expect(sandbox.cloudResources(LINK.typeName).map(({ properties }) => properties.Target)).toEqual([
      NEW,
      `to ${NEW}`,
    ]);
    const files = filesIn(cli.folder);

    cli.declare(...declared);
    printed.push(await cli.ok("destroy", "-f", "tables.yaml", "--yes"));
    expect([sandbox.cloudResources(), leaksIn([printed, files], [OLD, NEW])]).toEqual([[], []]);
  });

  it("is not in what synth prints, which works with the Secret that it names", async (test) => {
    const { cli, sandbox } = await withSandbox(test);
    cli.environment.TOKEN = OLD;
    cli.write(
      "infra.ts",
      `import { dynamodb, secret } from "evenkeel";
      const token = secret(process.env.TOKEN);
      console.log(token, \`\${token}\`);
      new dynamodb.Table("orders", { ...${JSON.stringify(KEYS)}, tags: { token: \`a \${token}\` } });`,
    );
    const printed = await cli.ok("synth", "-f", "infra.ts");
    const [, name, key = ""] = /kubectl create secret generic (\S+) --from-file=(\S+)=FILE/.exec(printed.stderr) ?? [];
    expect([name, key, leaksIn(printed)]).toEqual(["orders.dynamodb-table", "tags.token", []]);
    cli.write("tables.yaml", `${printed.stdout}\n---\n${JSON.stringify(secretOf({ [key]: NEW }, name))}`);
    await cli.apply();
    expect(sandbox.tables()[0]?.tags.token).toBe(`a ${NEW}`);
  });
});

describe.concurrent("secret()", () => {
  it("composes with outputs and template strings, and is concealed in the library's results and events", async (test) => {
    const { url, cli, sandbox } = await withSandbox(test);
    const program = () => {
      const { id } = new dynamodb.Table("orders", KEYS);
      const tags = {
        around: `${id}:${secret(OLD)}`,
        inside: secret(`${NEW}@${id}/x`),
        output: secret(id),
        twice: secret(secret(OLD)),
        literal: "plain",
      };
      return { tags, echoed: new dynamodb.Table("carts", { ...KEYS, tags }).tagsAll.twice };
    };
    const events: unknown[] = [];
    const options = {
      endpointUrl: url,
      state: join(cli.folder, "state.db"),
      program,
      onEvent: events.push.bind(events),
    };
    const [planned, applied] = [await plan(options), await apply(options)];
    expect(sandbox.table("eu-west-1", "carts")?.tags).toMatchObject({
      around: `orders:${OLD}`,
      inside: `${NEW}@orders/x`,
      output: "orders",
      twice: OLD,
    });
    expect(applied.outputs).toMatchObject({
      tags: { around: "(sensitive)", literal: "plain" },
      echoed: "(sensitive)",
    });
    expect(leaksIn([planned, applied, events])).toEqual([]);
  });

  it.for([
    ["no value", () => secret(undefined), /tags.token: secret\(\) was given no value/],
    ["an empty value", () => secret(""), /secret\(\) was given no value/],
    ["an object", () => secret({ OLD } as never), /secret takes text, a number/],
    ["a change as text", () => encodeURIComponent(`${secret(OLD)}`), /has been changed as text/],
    ["a method", () => Reflect.get(secret(OLD), "length"), /can only be given whole/],
  ] as const)("refuses %s, and sends nothing", async ([, token, message], test) => {
    const { url, cli, writes } = await withSandbox(test);
    const program = () => new dynamodb.Table("orders", { ...KEYS, tags: { token: token() } });
    const error = await apply({ endpointUrl: url, state: join(cli.folder, "state.db"), program }).catch(String);
    expect([error, writes(), leaksIn(error)]).toEqual([expect.stringMatching(message), [], []]);
  });
});
