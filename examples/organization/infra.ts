// An organization from a tree. Nothing says what comes first: using a unit's id is enough.
// Outside this repository, first run: npm install js-yaml
import { readFileSync } from "node:fs";
import { type Input, organizations } from "evenkeel";
import { load } from "js-yaml";

type Tree = Record<string, { accounts?: string[]; units?: Tree }>;

function plant(tree: Tree, parentId?: Input<string>, prefix = ""): void {
  for (const [name, { accounts = [], units = {} }] of Object.entries(tree)) {
    const unit = new organizations.OrganizationalUnit(prefix + name, { name, parentId });
    for (const account of accounts) {
      new organizations.Account(account, { name: account, email: `aws+${account}@example.com`, parentId: unit.id });
    }
    plant(units, unit.id, `${prefix}${name}-`);
  }
}

plant(load(readFileSync(new URL("tree.yaml", import.meta.url), "utf8")) as Tree);
