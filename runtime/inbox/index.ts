export type { InboxLocation } from '../stores/inbox/open.js';
export type { WebhookMessage } from '../webhooks/message.js';
export { sendWebhooks, type WebhookOptions, type WebhookSender } from '../webhooks/send.js';
export type { Authenticate, Identity } from './identity.js';
export { createInbox, type InboxOptions } from './inbox.js';
export { toNodeHandler } from './node.js';
export type { Token } from './token-store.js';
export { openTokens, type Tokens } from './tokens.js';
