/** The items of every page. Only the lack of a token ends a list, since an empty page need not be the last (O12). */
export async function allPages<Page extends { readonly NextToken?: string }, Item>(
  read: (NextToken: string | undefined) => Promise<Page | undefined>,
  itemsOf: (page: Page) => readonly Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  let token: string | undefined;
  do {
    const page: Page | undefined = await read(token);
    items.push(...((page && itemsOf(page)) ?? []));
    token = page?.NextToken;
  } while (token);
  return items;
}
