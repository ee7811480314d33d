import { describe, expect, it } from "vitest";
import { Scrubber } from "../../src/kinds/workspace/secrets/scrubber.ts";
import { Transcript } from "../../src/kinds/workspace/tofu/transcript.ts";
import { Rig } from "../support/rig.ts";
import { hostOf, prefix, providerConfig, secret, setUpCli, workspace } from "./setup.ts";

const fromSecret = (key: string, format?: string) => ({
  source: "SecretKey",
  format,
  secretKeyRef: { name: "keys", key },
});

function scrubberOf(text: string) {
  const scrubber = new Scrubber();
  scrubber.addText(text);
  return scrubber;
}

describe("a secret is blanked", () => {
  it.for([
    ["a JSON escape", String.raw`{"p": "one\u0026two\/x"}`, "one&two/x"],
    ["a JSON number", '{"pin": [48151623]}', "48151623"],
    ["JSON within JSON", String.raw`{"p": "{\"inner\": \"one\\u0026two\"}"}`, "one&two"],
    ["an HCL escape", String.raw`p = "one\U0001F511\"two\\"`, 'one🔑"two\\'],
    ["an HCL template escape", 'p = "a$${b}%%{c}"', `a\${b}%{c}`],
    ["a line of an escaped string", String.raw`p = "first\nlast"`, "last"],
    ["a short line of a heredoc", "p = <<-EOT\n  first\n  last\n  EOT\n", "last"],
    ["a string after a comment with a quote", '# it\'s 5" long\np = ["one\\u0026two"] // "', "one&two"],
    ["an INI value with spaces", "[default]\nkey = one two three\n", "one two three"],
    ["an INI value with a backslash", String.raw`key = "one\qtwo"`, String.raw`one\qtwo`],
    ["a quoted YAML value", "token: 'one-two'\n", "one-two"],
    ["a netrc password", "machine example.com login me password one-two\n", "one-two"],
    ["a password in a URL", "https://me:one%26two@example.com\n", "one&two"],
    ["a short line of a variable", "first\nlast", "last"],
  ])("that was given as %s", ([, text = "", value]) => {
    expect(scrubberOf(text).scrub(`<${value}>`)).toBe("<(sensitive)>");
  });

  // As OpenTofu 1.11 prints `one& "two" ${x}`, a no-break space and the character 1.
  it.for([
    ["in an address", 'one& \\"two\\" $${x}\\u00a0\\u0001'],
    ["in a command", `one& \\"two\\" \${x}\\u00a0\\x01`],
    ["by jsonencode, in a command", `one\\\\u0026 \\\\\\"two\\\\\\" \${x}\\u00a0\\\\u0001`],
    ["by urlencode", "one%26+%22two%22+%24%7Bx%7D%C2%A0%01"],
    ["by base64encode", "b25lJiAidHdvIiAke3h9wqAB"],
    ["over two lines", `one&\n  "two" \${x}\u00a0\x01`],
  ])("that is printed %s", ([, printed]) => {
    const scrubber = scrubberOf(JSON.stringify({ p: `one& "two" \${x}\u00a0\x01` }));
    expect(scrubber.scrub(`<${printed}>`)).toBe("<(sensitive)>");
  });

  it("that overlaps another", () => {
    expect(scrubberOf('["abcdef", "defghi"]').scrub("<abcdefghi>")).toBe("<(sensitive)>");
  });

  it.for(["Resource precondition failed", "Invalid value for variable"])("whose part is in: %s", (summary) => {
    const transcript = new Transcript(scrubberOf("correct-horse-battery"));
    transcript.note(JSON.stringify({ diagnostic: { severity: "error", summary, detail: "Not rect-horse, please" } }));
    expect(transcript.errorText).toBe(`${summary}: Not (sensitive) please`);
  });

  it("whose part is a key in an output", () => {
    const scrubber = scrubberOf("correct-horse-battery");
    scrubber.derived.add("output.users");
    expect([{ "rect-horse": 1 }, { count: 1 }].map((one) => scrubber.revealsSecret("users", one))).toEqual([
      true,
      false,
    ]);
  });

  it("that a plain diagnostic wraps, or quotes with its line of source", () => {
    const transcript = new Transcript(scrubberOf('p = "correct horse battery"'));
    const lines = ["Error: Bad", "  on 0.tfvars line 1:", "   1: q = unquoted", "│ It is correct horse", "│ battery."];
    for (const line of lines) transcript.note(line);
    expect(transcript.errorText).toBe("Error: Bad on 0.tfvars line 1: It is (sensitive).");
  });
});

describe.skipIf(!prefix).concurrent("a Workspace shows no secret", () => {
  it("from a file of variables with escapes, in any output of the command", async (test) => {
    const { cli, fails } = setUpCli(test);
    const module = `
      variable "json" {}
      variable "hcl" {}
      variable "lines" {}
      resource "terraform_data" "keyed" { for_each = toset([var.hcl]) }
      resource "terraform_data" "a" {
        input            = [var.json, var.hcl, split("\\n", var.lines)[1]]
        triggers_replace = "plain"
        provisioner "local-exec" { command = "echo '\${jsonencode(var.json)}' '\${var.lines}' | rev; exit 3" }
      }
      resource "terraform_data" "b" {
        provisioner "local-exec" { command = "echo said $WORD; echo $WORD | tr -d '\\\\n' | base64; exit 4" }
      }`;
    const env = [{ name: "WORD", secretKeyRef: { name: "keys", key: "word" } }];
    cli.declare(
      workspace(module, { varFiles: [fromSecret("json", "JSON"), fromSecret("hcl")], env }),
      secret("keys", {
        json: String.raw`{"json": "one\u0026hush"}`,
        hcl: 'hcl = "two\\u0026\\"hush$${x}"\nlines = <<-EOT\n  hush-1\n  hush-2\n  EOT\n',
        word: "hush-3\nhush-4",
      }),
    );
    const plan = await cli.ok("plan", "-f", "tables.yaml", "--markdown");
    const applied = await fails();
    const shown = JSON.stringify([plan, applied, await cli.ok("describe", "app", "--json")]);
    expect(shown).not.toMatch(/hush|hsuh|aHVzaC/);
    expect(plan.stdout).toMatch(/terraform_data.a.*plain/);
    expect(applied.stdout).toMatch(/exit status 3 \(output suppressed/);
    expect(applied.stderr).toContain("said (sensitive)");
  });

  it("that the module has transformed, or that has been rotated or dropped since", async (test) => {
    const secrets = { vars: 'password = "hush-old-value"\npin = "xq"', file: "hush-file" };
    const [rig, { cli, workspaces }] = [new Rig(), hostOf(test, secrets)];
    cli.write(
      "child.tf.json",
      JSON.stringify({
        variable: { given: {} },
        resource: { terraform_data: { inner: { input: `\${strrev(var.given)}` } } },
      }),
    );
    const module = (password: string) => `
      variable "password" { default = "" }
      variable "pin" { default = "" }
      locals { part = substr(${password}, 0, 8) }
      module "child" {
        source = "${cli.folder}"
        given  = local.part
      }
      resource "terraform_data" "a" { input = ${password} }
      resource "terraform_data" "copy" { input = { value = terraform_data.a.output } }
      resource "terraform_data" "short" { input = [var.pin, strrev(file("key.txt"))] }
      resource "terraform_data" "fixed" {
        input = var.password
        lifecycle { ignore_changes = [input] }
      }
      output "whole" { value = ${password} }
      output "part" { value = local.part }
      output "size" { value = length(${password}) }
      ${password === "var.password" ? 'output "fixed" { value = terraform_data.fixed.output }' : ""}`;
    const credentials = [{ filename: "key.txt", source: "Secret", secretRef: { name: "keys", key: "file" } }];
    const shown: unknown[] = [];
    const apply = async (password: string) => {
      const app = workspace(module(password), { varFiles: [fromSecret("vars")] });
      const onEvent = (event: unknown) => shown.push(event, rig.record("app")?.status);
      await rig.settle([app, providerConfig({ credentials }), secret("keys", secrets)], { workspaces, onEvent });
      return rig.record("app")?.status.atProvider?.outputs;
    };
    expect(await apply("var.password")).toEqual({ size: 14 });
    secrets.vars = 'password = "hush-newer-value"\npin = "qx"';
    expect(await apply("var.password")).toEqual({ size: 16 });
    secrets.vars = "";
    expect(await apply('"open-value"')).toEqual({ size: 10, whole: "open-value", part: "open-val" });
    expect(JSON.stringify([shown, rig.record("app")?.history])).not.toMatch(/hush|hsuh|"(xq|qx)/);
  });

  it("that is written in its Git address, its backend's settings or its environment", async (test) => {
    const [rig, { workspaces }] = [new Rig(), hostOf(test)];
    const remote = (name: string, password: string) =>
      workspace(`git::http://me:${password}@127.0.0.1:0/repository.git`, { source: "Remote" }, { name });
    const backend = workspace('terraform {\n backend "http" {}\n}', {
      initArgs: ["-backend-config=password=hush-argument"],
      env: [{ name: "TF_HTTP_PASSWORD", value: "hush-variable" }],
    });
    const { problems } = await rig.apply(
      [
        remote("at", "hush@hush"),
        remote("slash", "hush/hush"),
        backend,
        providerConfig({ backendFile: 'address = "ftp://me:hush-address@127.0.0.1:0"\npassword = "hush-file" x' }),
      ],
      { workspaces },
    );
    expect(problems).toMatch(/Cannot fetch http:\/\/\(sensitive\)@127.0.0.1.*init failed/s);
    const printed = rig.store.records().map(({ manifest, status, history }) => [manifest, status, history]);
    expect(JSON.stringify([problems, printed])).not.toContain("hush");
    await expect(async () => rig.plan([remote("query", "hush?hush")])).rejects.toThrow(/^(?!.*hush).*%3F/);
  });
});
