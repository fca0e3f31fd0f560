// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Trouble on the cable and with the subnet manager, while other traffic goes on. */
#include <signal.h>

#include "card.h"
#include "stream.h"

static uint64_t packets_lost(void)
{
	return strtoull(strstr(model("port 0.1"), " lost=") + strlen(" lost="), NULL, 10);
}

static void set_loss(const char *loss)
{
	model("loss 0.1 %s", loss);
	model("loss %d.%d %s", far_port()->card, far_port()->num, loss);
}

SCENARIO(lossy_cable_delivers_everything_intact, 0)
{
	struct stream stream = open_stream(near_port(), far_port(), 0);
	uint64_t lost = packets_lost();

	set_loss("percent 5");
	while (packets_lost() < lost + 10)
		run_round(&stream);
	set_loss("off");
}

static void assert_fails_with(struct pair pair, enum ibv_wc_status status)
{
	for (int i = 0; i < 4; i++)
		post(pair.tx, IBV_WR_SEND, i, 64);
	expect(pair.tx->cq, 0, status);
	expect_run(pair.tx->cq, 1, 3, IBV_WC_WR_FLUSH_ERR);
	assert_empty(pair.rx->cq);
}

SCENARIO(lossy_or_unready_peer_gives_the_right_status, 0)
{
	struct worker *bystander = hire(keep_streaming, WITHIN_FAR_PORT);

	await_progress(bystander, 0);
	assert_fails_with(across_cable(SHAPE(.impatient = true), SHAPE()),
			  IBV_WC_RNR_RETRY_EXC_ERR);
	model("loss 0.1 all");
	assert_fails_with(across_cable(SHAPE(.impatient = true), SHAPE()), IBV_WC_RETRY_EXC_ERR);
	model("loss 0.1 off");
	await_progress(bystander, 1);
	dismiss(bystander);
}

/* The fixture's QPs retry for half a minute, which outlasts the flap. */
SCENARIO(link_flap_loses_no_rc_message, BY_NAME)
{
	struct worker *broadcaster = hire(keep_broadcasting, 0);
	struct pair pair = across_cable(SHAPE(), SHAPE());

	await_broadcasts();
	assert_carries_data(pair);
	model("link 0.1 down");
	expect_port_event(near_port(), IBV_EVENT_PORT_ERR);
	fill_seeded(pair.tx->buf, PAGE, 1);
	post_receives(pair.rx, 1, 1);
	post(pair.tx, IBV_WR_SEND, 1, PAGE);
	assert_stays_empty(pair.rx->cq);

	model("link 0.1 up");
	signal_manager(SIGHUP);
	expect_port_event(near_port(), IBV_EVENT_PORT_ACTIVE);
	expect(pair.rx->cq, 1, IBV_WC_SUCCESS);
	expect(pair.tx->cq, 1, IBV_WC_SUCCESS);
	assert_seeded(pair.rx->buf, PAGE, 1);
	await_broadcasts();
	dismiss(broadcaster);
}

SCENARIO(new_subnet_manager_disturbs_no_traffic, BY_NAME)
{
	struct worker *broadcaster = hire(keep_broadcasting, 0);
	struct worker *bystander = hire(keep_streaming, ACROSS_CABLE);
	struct port *port = near_port();

	await_broadcasts();
	await_progress(bystander, 0);
	restart_manager();
	expect_port_event(port, IBV_EVENT_CLIENT_REREGISTER);
	await_broadcasts();
	await_progress(bystander, 1);
	dismiss(bystander);
	dismiss(broadcaster);
}
