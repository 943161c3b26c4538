// Stands in for OpenCode. It calls a plugin's hooks with each line of its input, and prints the plugin's requests.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const print = async ({ url, path, body }) => {
  if (body.parts?.[0].text === "Refuse this") throw { data: { message: "No such model." } };
  console.log(JSON.stringify({ to: url ?? path.id, body }));
};
const get = async ({ path: { id } }) => ({
  data: { title: "New session - 2026-12-26T09:00:00.000Z", parentID: id.split("/").slice(0, -1).join("/") || undefined },
});
const client = { session: { get, prompt: print, promptAsync: print }, _client: { post: print } };
const { Askd } = await import(pathToFileURL(process.argv[2]));
const hooks = await Askd({ client, directory: process.cwd() });
for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...given] = JSON.parse(line);
  await hooks[name](...given);
}
