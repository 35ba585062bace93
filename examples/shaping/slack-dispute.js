// Turns Stripe's charge.dispute.created into a message for a Slack incoming webhook.

// Stripe counts amounts in a currency's smallest unit, which is a hundredth except in these.
const NO_DECIMALS = "bif clp djf gnf jpy kmf krw mga pyg rwf ugx vnd vuv xaf xof xpf".split(" ");
const THREE_DECIMALS = "bhd jod kwd omr tnd".split(" ");

function money(amount, currency) {
  const decimals = NO_DECIMALS.includes(currency) ? 0 : THREE_DECIMALS.includes(currency) ? 3 : 2;
  return `${(amount / 10 ** decimals).toFixed(decimals)} ${currency.toUpperCase()}`;
}

// Slack reads <…> as a link or a mention, so text from the event is escaped.
function plain(text) {
  return String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

export default (request, context) => {
  if (context.eventType !== "charge.dispute.created") return null;
  const { livemode, data } = request.body;
  const { id, amount, currency, reason, evidence_details } = data.object;
  const link = `https://dashboard.stripe.com/${livemode ? "" : "test/"}disputes/${encodeURIComponent(id)}`;
  const dueBy = evidence_details?.due_by;
  const lines = [
    `*New dispute* over ${plain(money(amount, currency))}: ${plain(reason.replaceAll("_", " "))}`,
    dueBy && `Evidence is due by ${new Date(dueBy * 1000).toISOString().slice(0, 10)} (UTC).`,
    `<${link}|Open it in Stripe>`,
  ];
  return { body: { text: lines.filter(Boolean).join("\n") } };
};
