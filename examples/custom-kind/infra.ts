// Start the API with `node server.mjs`, then: evenkeel apply -f infra.ts --plugin plugin.ts
import { Flag } from "./plugin.ts";

const checkout = new Flag("new-checkout", { key: "new-checkout", percent: 25 });

new Flag("new-receipts", { key: "new-receipts", note: `Only with ${checkout.url}` });
