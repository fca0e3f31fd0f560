# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

$(call link,lab,bin/lab-agent,$(call objects,lab,lab/agent.c))
$(call link,lab,bin/lab-stack,$(call objects,lab,lab/stack.c),-libverbs)
