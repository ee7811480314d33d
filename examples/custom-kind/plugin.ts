// A kind for a small feature-flag API. Pacing, ownership, consent and crash safety come with it.
import { ApiError, defineKind, type Found } from "evenkeel";

interface Fields {
  key: string;
  percent?: number;
  note?: string;
}
type Stored = Fields & { id: string; owner: string | null; url: string };

const server = (): string => process.env.FLAGS_URL ?? "http://127.0.0.1:4100";

async function call<T>(method: string, path: string, body?: object, signal?: AbortSignal): Promise<T | undefined> {
  const response = await fetch(server() + path, { method, body: body && JSON.stringify(body), signal });
  const text = await response.text();
  if (response.status === 404 && method === "GET") return undefined;
  // This carries the reply's Retry-After, so evenkeel waits as long as the API asks.
  if (!response.ok) throw ApiError.fromResponse(response);
  return JSON.parse(text) as T;
}

function found(flag: Stored | undefined): Found<Fields, { url: string }> | undefined {
  if (!flag) return undefined;
  const { id, owner, url, key, percent, note } = flag;
  return { id, owner, fields: { key, percent, note }, outputs: { url } };
}

const pathOf = (id: string): string => `/flags/${encodeURIComponent(id)}`;

export const Flag = defineKind<Fields, { url: string }>({
  group: "flags.example.com",
  kind: "Flag",
  description: "A feature flag.",
  fields: {
    key: { type: "string", mandatory: true, immutable: true, description: "What applications ask for." },
    percent: { type: "integer", minimum: 0, maximum: 100, default: 0, description: "The share of users who get it." },
    note: { type: "string", description: "What it is for." },
  },
  loses: "the flag's history",
  storesOwner: true,
  account: server,
  read: async ({ id, signal }) => found(await call("GET", pathOf(id), undefined, signal)),
  findCreated: async ({ token, signal }) => found(await call("GET", `/requests/${token}`, undefined, signal)),
  create: async ({ fields, token, owner }) => (await call("POST", "/flags", { ...fields, token, owner })) as Stored,
  update: ({ id, changes, owner }) => call("PATCH", pathOf(id), { ...changes, owner }),
  delete: ({ id }) => call("DELETE", pathOf(id)),
});
