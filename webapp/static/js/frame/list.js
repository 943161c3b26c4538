/** In place of ../list.js: a frame knows of no other ask, and of no agent. */

export const openCount = 0;
export const agentRows = () => [];
export const refreshList = async () => undefined;
