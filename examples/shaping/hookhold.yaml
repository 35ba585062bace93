# Four routes that shape their events. See docs/shaping.md.
#   hookhold apply -f examples/shaping/hookhold.yaml
sources:
  - name: stripe
    verifier: { provider: stripe, secrets: ["${STRIPE_WEBHOOK_SECRET}"] }
  - name: shopify
    verifier: { provider: shopify, secrets: ["${SHOPIFY_CLIENT_SECRET}"] }
  - name: youtube

destinations:
  - { name: slack, url: "${SLACK_WEBHOOK_URL}", forwardHeaders: false }
  - { name: analytics, url: "${ANALYTICS_URL}" }
  - { name: forecasting, url: "${FORECASTING_URL}" }
  - { name: videos, url: "${VIDEOS_URL}" }

routes:
  - source: stripe
    destination: slack
    filter: { eventTypes: [charge.dispute.created] }
    transform: { file: ./slack-dispute.js }

  # Strips personal data by name, and passes on the rest.
  - source: shopify
    destination: analytics
    redact:
      - body.customer
      - body.billing_address
      - body.shipping_address
      - body.client_details
      - body.browser_ip
      - body.contact_email
      - body.note
      - body.note_attributes
      - body.order_status_url
      - body.**.email
      - body.**.phone
      - headers.x-shopify-shop-domain

  # Passes on only the fields that the code names.
  - source: shopify
    destination: forecasting
    transform: { file: ./order-without-people.js }

  - source: youtube
    destination: videos
    transform: { file: ./xml-to-json.js }
