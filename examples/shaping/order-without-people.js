// Gives a vendor a Shopify order's goods and amounts, and nothing about the buyer. It lists what may pass, so a field
// that Shopify adds later stays out. `redact` is the opposite: it lists what may not.

const pick = (object, names) => Object.fromEntries(names.map((name) => [name, object?.[name]]));

export default ({ body, headers }) => ({
  headers: pick(headers, ["x-shopify-topic"]),
  body: {
    ...pick(body, ["id", "created_at", "currency", "total_price"]),
    country: body.shipping_address?.country_code,
    line_items: (body.line_items ?? []).map((item) => pick(item, ["id", "sku", "quantity", "price"])),
  },
});
