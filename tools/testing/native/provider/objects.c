// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Making and destroying objects: which cards are taken, limits, failures, domains and fork. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "provider_rig.h"

static void expect_refused(const void *object, int err)
{
	assert_null(object);
	assert_int_equal(errno, err);
	errno = 0;
}

static void check_errno(int result, int err)
{
	assert_int_equal(abs(result), err);
	assert_int_equal(errno, err);
}

#define expect_errno(call, err) check_errno((errno = 0, (call)), err)

static void every_card_of_mthca_is_taken(void **state)
{
	static const uint16_t ids[] = { 0x15b3, 0x1867 };
	static const uint16_t ours[] = { 0x6282, 0x6274, 0x5e8c, 0x5a44, 0x6278 };

	for (size_t v = 0; v < ARRAY_SIZE(ids); v++) {
		for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
			assert_non_null(strstr(fake_provider_for(ids[v], ours[i]), "libarbel"));
	}
	/* This ends the program unless ARBEL_PROVIDER=off leaves the card to libmthca. */
	assert_int_equal(ibv_close_device(fake_open(FAKE_STOCK_PROVIDER)), 0);
}

static void take_tavor_leaves_those_cards_to_libmthca(void **state)
{
	fake_set_parameter("take_tavor", "N");
	assert_non_null(strstr(fake_provider_for(0x15b3, 0x6278), "libmthca"));
	assert_non_null(strstr(fake_provider_for(0x1867, 0x5a44), "libmthca"));
	assert_non_null(strstr(fake_provider_for(0x15b3, 0x6282), "libarbel"));
	fake_set_parameter("take_tavor", "Y");
	assert_non_null(strstr(fake_provider_for(0x15b3, 0x6278), "libarbel"));
}

static void fast_registration_is_hidden(void **state)
{
	struct ibv_device_attr_ex attr;

	assert_int_equal(ibv_query_device_ex(rig.context, NULL, &attr), 0);
	assert_string_equal(attr.orig_attr.fw_ver, rig_is_tavor() ? "4.8.200" : "5.3.0");
	assert_int_equal(attr.orig_attr.device_cap_flags, 0x1c76 | IBV_DEVICE_MEM_WINDOW);
	assert_false(attr.device_cap_flags_ex & IBV_DEVICE_MEM_MGT_EXTENSIONS);
}

static struct ibv_qp *try_qp(struct ibv_cq *cq, struct ibv_qp_init_attr_ex attr)
{
	attr.send_cq = cq;
	attr.recv_cq = cq;
	attr.pd = rig.pd;
	attr.qp_type = attr.qp_type ?: IBV_QPT_RC;
	attr.comp_mask |= IBV_QP_INIT_ATTR_PD;
	return ibv_create_qp_ex(rig.context, &attr);
}

static uint32_t max_sge(void)
{
	return rig_is_tavor() ? FAKE_TAVOR_MAX_SGE : FAKE_MAX_SGE;
}

static void bad_attributes_are_refused(void **state)
{
	const struct ibv_qp_cap caps[] = {
		{ (rig_is_tavor() ? FAKE_TAVOR_MAX_WR : FAKE_MAX_WR) + 1, 1, 1, 1, 0 },
		{ 1, 1, max_sge() + 1, 1, 0 },
		{ 1, 1, 1, 1, rig_is_tavor() ? FAKE_TAVOR_MAX_WQE : FAKE_MAX_WQE },
		{ 1, UINT32_MAX, 1, 1, 0 }, { 1, 1, 1, 1U << 28, 0 }, { 1, 1, 1, 1, UINT32_MAX },
	};
	static const struct ibv_qp_init_attr_ex absent[] = {
		{ .qp_type = IBV_QPT_RAW_PACKET },
		{ .comp_mask = IBV_QP_INIT_ATTR_MAX_TSO_HEADER },
		{ .comp_mask = IBV_QP_INIT_ATTR_CREATE_FLAGS, .create_flags = 1 << 8 },
		{ .comp_mask = IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		  .send_ops_flags = IBV_QP_EX_WITH_LOCAL_INV },
		{ .comp_mask = IBV_QP_INIT_ATTR_SEND_OPS_FLAGS, .qp_type = IBV_QPT_UD,
		  .send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE },
	};
	struct ibv_srq_init_attr srqs[] = {
		{ .attr = { 0, 1, 0 } }, { .attr = { UINT32_MAX, 1, 0 } }, { .attr = { 1, 99, 0 } },
		{ .attr = { 1, FAKE_TAVOR_MAX_SRQ_SGE + 1, 0 } },
	};
	struct ibv_ah_attr ahs[] = {
		{ .port_num = 0 }, { .port_num = 3 }, { .port_num = 1, .sl = 16 },
		{ .port_num = 1, .is_global = 1, .grh.sgid_index = FAKE_GIDS },
	};
	struct ibv_cq *cq = new_cq(7);

	for (size_t i = 0; i < ARRAY_SIZE(caps); i++)
		expect_refused(try_qp(cq, (struct ibv_qp_init_attr_ex){ .cap = caps[i] }), EINVAL);
	expect_refused(try_qp(NULL, (struct ibv_qp_init_attr_ex){}), EINVAL);
	for (size_t i = 0; i < ARRAY_SIZE(absent); i++)
		expect_refused(try_qp(cq, absent[i]), EOPNOTSUPP);
	for (size_t i = 0; i < ARRAY_SIZE(srqs); i++)
		expect_refused(ibv_create_srq(rig.pd, &srqs[i]), EINVAL);
	for (size_t i = 0; i < ARRAY_SIZE(ahs); i++)
		expect_refused(ibv_create_ah(rig.pd, &ahs[i]), EINVAL);
	expect_refused(ibv_alloc_mw(rig.pd, IBV_MW_TYPE_2), EOPNOTSUPP);
}

/* The kernel works the geometry out for itself, so a disagreement shows as a bad WQE. */
static void geometry_agrees_with_the_kernel(void **state)
{
	struct ibv_cq *cq = new_cq(7);

	for (uint32_t i = 0; i < 3 * 3 * max_sge(); i++) {
		uint32_t sges = i / 9;
		struct ibv_qp_cap cap = { i % 3, i / 3 % 3, sges + 1, max_sge() - sges, i };
		struct ibv_qp *qp = try_qp(cq, (struct ibv_qp_init_attr_ex){ .cap = cap });

		assert_non_null(qp);
		move_qp(qp, IBV_QPS_RTS);
		for (uint32_t id = 1; id <= cap.max_recv_wr; id++)
			receive(qp, id);
		expect_ids(cq, 1, cap.max_recv_wr);
		for (uint32_t id = 1; id <= cap.max_send_wr; id++) {
			post_write(qp, id, 0);
			complete(cq, run_send(qp));
		}
		assert_int_equal(try_write(qp, 0, 0), ENOMEM);
		expect_ids(cq, 1, cap.max_send_wr);
		destroy_qp(qp);
	}
}

static void a_failed_command_leaves_nothing_behind(void **state)
{
	struct ibv_srq_init_attr srq = { .attr = { 7, 1, 0 } };
	struct ibv_cq *cq = new_cq(7);
	struct ibv_qp *qp = new_qp(cq, 4);
	unsigned int objects = fake_live_objects(rig.context);

	/* Each registers its ring, and then creates the queue. */
	for (int command = 0; command < 2; command++) {
		fake_fail_command(command, ENOSPC);
		expect_refused(ibv_create_cq(rig.context, 7, NULL, NULL, 0), ENOSPC);
		fake_fail_command(command, ENOSPC);
		expect_refused(try_qp(cq, (struct ibv_qp_init_attr_ex){}), ENOSPC);
		fake_fail_command(command, ENOSPC);
		expect_refused(ibv_create_srq(rig.pd, &srq), ENOSPC);
		assert_int_equal(fake_live_objects(rig.context), objects);
	}
	receive(qp, 1);
	fake_fail_command(0, EBUSY);
	assert_int_equal(ibv_destroy_qp(qp), EBUSY);
	fake_fail_command(0, EBUSY);
	assert_int_equal(ibv_destroy_cq(cq), EBUSY);
	expect_ids(cq, 1, 1);
}

static void doorbell_records_run_out_and_come_back(void **state)
{
	/* Each takes a record of both groups, and one of the 64 pages stays between them. */
	static struct ibv_cq *cqs[31 * 512];

	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(cqs); i++) {
			cqs[i] = ibv_create_cq(rig.context, 1, NULL, NULL, 0);
			assert_non_null(cqs[i]);
		}
		expect_refused(ibv_create_cq(rig.context, 1, NULL, NULL, 0), ENOMEM);
		for (size_t i = 0; i < ARRAY_SIZE(cqs); i++) {
			/* This checks that both records still name this CQ. */
			assert_int_equal(fake_cq_state(cqs[i]).entries, 2);
			assert_int_equal(ibv_destroy_cq(cqs[i]), 0);
		}
	}
}

static void *count_alloc(struct ibv_pd *pd, void *count, size_t size, size_t align, uint64_t type)
{
	++*(int *)count;
	return memset(aligned_alloc(align, size), 0xff, size);
}

static void count_free(struct ibv_pd *pd, void *count, void *memory, uint64_t type)
{
	--*(int *)count;
	free(memory);
}

static void parent_domain_with_a_thread_domain_and_an_allocator(void **state)
{
	struct ibv_td *td = ibv_alloc_td(rig.context, &(struct ibv_td_init_attr){});
	int buffers = 0;
	struct ibv_pd *parent = ibv_alloc_parent_domain(rig.context,
		&(struct ibv_parent_domain_init_attr){
			rig.pd, td,
			IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS |
			IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT,
			count_alloc, count_free, &buffers,
		});
	struct ibv_cq *cq = ibv_cq_ex_to_cq(ibv_create_cq_ex(rig.context,
		&(struct ibv_cq_init_attr_ex){
			.cqe = 7, .comp_mask = IBV_CQ_INIT_ATTR_MASK_PD, .parent_domain = parent,
		}));
	struct ibv_qp *qp = new_qp_with(cq, 4, (struct ibv_qp_init_attr_ex){ .pd = parent });

	assert_int_equal(buffers, 2);
	receive(qp, 1);
	assert_int_equal(ibv_resize_cq(cq, 15), 0);
	post_write(qp, 2, 0);
	complete(cq, run_send(qp));
	expect_ids(cq, 1, 2);

	assert_int_equal(ibv_dealloc_td(td), EBUSY);
	assert_int_equal(ibv_dealloc_pd(rig.pd), EBUSY);
	destroy_qp(qp);
	assert_int_equal(ibv_dealloc_pd(parent), EBUSY);
	assert_false(ibv_destroy_cq(cq) || ibv_dealloc_pd(parent) || ibv_dealloc_td(td));
	assert_int_equal(buffers, 0);
}

static void reregistering_takes_the_new_key(void **state)
{
	struct ibv_mr *mr = ibv_reg_mr(rig.pd, &rig, sizeof(rig), 0);
	uint32_t key = mr->lkey;

	assert_false(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
				  IBV_ACCESS_LOCAL_WRITE));
	assert_int_not_equal(mr->lkey, key);
	assert_int_equal(ibv_dereg_mr(mr), 0);
}

/* A ring or record shared with a child would be copied on the parent's next write. */
static void a_child_does_not_inherit_the_rings(void **state)
{
	struct ibv_cq *cq = new_cq(7);
	struct ibv_wc wc;
	int status;
	pid_t child;

	receive(new_qp(cq, 4), 1);
	child = fork();
	if (!child)
		_exit(-ibv_poll_cq(cq, 1, &wc));
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, W_EXITCODE(EIO, 0));
	expect_ids(cq, 1, 1);
}

/* The file is shared, so whatever a child's close told the kernel would befall the parent. */
static void a_childs_close_tells_the_kernel_nothing(void **state)
{
	unsigned long commands = fake_commands();
	pid_t child = fork();
	int status;

	if (!child)
		_exit(ibv_close_device(rig.context) || fake_commands() != commands);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

static void refusals_set_errno(void **state)
{
	struct ibv_cq_ex *cq_ex = new_cq_ex(7, IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN);
	struct ibv_cq *cq = new_cq(7), *overrunning = ibv_cq_ex_to_cq(cq_ex);
	struct ibv_qp *qp = new_qp_with(cq, 0, (struct ibv_qp_init_attr_ex){
		.send_ops_flags = IBV_QP_EX_WITH_SEND,
	});
	struct ibv_qp *on_srq = new_qp_with(cq, 0, (struct ibv_qp_init_attr_ex){
		.srq = new_srq(1),
	});
	struct ibv_mw *mw = ibv_alloc_mw(rig.pd, IBV_MW_TYPE_1);
	struct ibv_modify_cq_attr moderation = { .attr_mask = 1 << 5 };
	struct ibv_qp_attr attr = { .qp_state = 0x100 };
	struct ibv_mw_bind bind = {};
	struct ibv_wc wc;

	expect_errno(ibv_destroy_cq(cq), EBUSY);
	expect_errno(ibv_destroy_srq(rig.srq), EBUSY);
	expect_errno(ibv_dealloc_pd(rig.pd), EBUSY);
	expect_errno(ibv_resize_cq(cq, 0), EINVAL);
	expect_errno(ibv_resize_cq(overrunning, 15), EOPNOTSUPP);
	expect_errno(ibv_req_notify_cq(overrunning, 0), EINVAL);
	expect_errno(ibv_modify_cq(cq, &moderation), EOPNOTSUPP);
	expect_errno(ibv_start_poll(cq_ex, &(struct ibv_poll_cq_attr){ 1 }), EOPNOTSUPP);
	expect_errno(ibv_modify_qp(qp, &attr, IBV_QP_STATE), EINVAL);
	complete(cq, (struct fake_cqe){ .qpn = 0x4321 });
	expect_errno(ibv_poll_cq(cq, 1, &wc), EIO);
	post_recv(on_srq, 1);
	expect_errno(try_recv(on_srq, 2), ENOMEM);
	/* The queues are full, and then in the wrong state. */
	for (int err = ENOMEM, round = 0; round < 2; round++, err = EINVAL) {
		expect_errno(try_write(qp, 1, 0), err);
		expect_errno(try_recv(qp, 1), err);
		expect_errno(ibv_bind_mw(qp, mw, &bind), err);
		ibv_wr_start(ibv_qp_to_qp_ex(qp));
		ibv_wr_send(ibv_qp_to_qp_ex(qp));
		expect_errno(ibv_wr_complete(ibv_qp_to_qp_ex(qp)), err);
		move_qp(qp, IBV_QPS_RESET);
	}
	assert_int_equal(ibv_dealloc_mw(mw), 0);
}

static void a_state_is_not_cut_to_its_low_byte(void **state)
{
	struct ibv_qp_attr attr = { .qp_state = 0x100 | IBV_QPS_RESET };

	assert_int_equal(ibv_modify_qp(new_qp(new_cq(7), 4), &attr, IBV_QP_STATE), EINVAL);
}

static void after_the_card_is_gone(void **state)
{
	struct ibv_cq_ex *cq_ex;
	struct ibv_wc wc[4];
	struct ibv_cq *cq;
	struct ibv_qp *qp;

	assert_int_equal(rig_open(state), 0);
	cq_ex = new_cq_ex(7, 0);
	cq = ibv_cq_ex_to_cq(cq_ex);
	qp = new_qp(cq, 4);
	receive(qp, 1);
	receive(qp, 2);
	fake_unplug(rig.context);

	assert_int_equal(poll_one(cq).wr_id, 1);
	assert_int_equal(ibv_start_poll(cq_ex, &(struct ibv_poll_cq_attr){}), 0);
	assert_int_equal(cq_ex->wr_id, 2);
	assert_int_equal(ibv_next_poll(cq_ex), EIO);
	ibv_end_poll(cq_ex);
	assert_int_equal(ibv_poll_cq(cq, 1, wc), -EIO);
	assert_int_equal(ibv_poll_cq(cq, 4, wc), -EIO);
	assert_int_equal(ibv_start_poll(cq_ex, &(struct ibv_poll_cq_attr){}), EIO);
	post_write(qp, 2, 0);
	assert_int_equal(ibv_req_notify_cq(cq, 0), 0);
	assert_int_equal(ibv_resize_cq(cq, 1023), EIO);
	expect_refused(ibv_create_cq(rig.context, 7, NULL, NULL, 0), EIO);
	assert_int_equal(ibv_destroy_cq(cq), EBUSY);
	/* main() asked libibverbs to let these succeed. The leak checker sees the rest. */
	assert_false(ibv_destroy_qp(qp) || ibv_destroy_cq(cq) || ibv_dealloc_pd(rig.pd));
	assert_false(ibv_destroy_comp_channel(rig.channel) || ibv_close_device(rig.context));
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_card_of_mthca_is_taken),
		RIG_TEST(take_tavor_leaves_those_cards_to_libmthca),
		RIG_TEST(fast_registration_is_hidden),
		RIG_TEST(bad_attributes_are_refused),
		RIG_TEST_ON_STOCK_KERNEL(geometry_agrees_with_the_kernel),
		RIG_TEST(a_failed_command_leaves_nothing_behind),
		RIG_TEST_ON_STOCK_KERNEL(parent_domain_with_a_thread_domain_and_an_allocator),
		RIG_TEST(reregistering_takes_the_new_key),
		RIG_TEST(a_child_does_not_inherit_the_rings),
		RIG_TEST(a_childs_close_tells_the_kernel_nothing),
		RIG_TEST(refusals_set_errno),
		RIG_TEST(a_state_is_not_cut_to_its_low_byte),
		cmocka_unit_test(after_the_card_is_gone),
	};
	const struct CMUnitTest memfree_tests[] = {
		RIG_TEST(doorbell_records_run_out_and_come_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) +
	       (rig_is_tavor() ? 0 : cmocka_run_group_tests(memfree_tests, NULL, NULL));
}

int main(int argc, char **argv)
{
	setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", 1);
	return rig_main(argc, argv, run);
}
