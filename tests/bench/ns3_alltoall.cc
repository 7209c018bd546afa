// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The peer for the speed of a whole run: an all-to-all of 256-byte requests and
 * their responses over one switch, in ns-3. It is that simulator's best case: bare
 * point-to-point devices, no IP stack, no translation, and short queues.
 *
 * Usage: ns3_alltoall HOSTS REQUESTS_PER_PAIR. Prints the requests that were answered.
 */
#include <cstdlib>
#include <iostream>
#include <vector>

#include <ns3/core-module.h>
#include <ns3/network-module.h>
#include <ns3/point-to-point-module.h>

using namespace ns3;

namespace
{
constexpr uint32_t request_bytes = 256;
constexpr uint32_t response_bytes = 16;
constexpr uint32_t outstanding_per_host = 64;
/* A point-to-point device takes no other protocol number than IP's. */
constexpr uint16_t protocol = 0x0800;

struct host {
	Ptr<NetDevice> port;
	Ptr<NetDevice> switch_port;
	uint64_t sent;
};

std::vector<host> hosts;
uint64_t requests_per_host;
uint64_t answered;

/* The first two bytes of a packet are its destination and its source. */
void send(uint8_t from, uint8_t to, uint32_t bytes)
{
	uint8_t payload[request_bytes] = { to, from };

	if (!hosts[from].port->Send(Create<Packet>(payload, bytes), Address(), protocol))
		NS_FATAL_ERROR("a queue overflowed");
}

void send_next_request(uint8_t from)
{
	uint64_t number = hosts[from].sent++;

	if (number < requests_per_host)
		send(from, (from + 1 + number % (hosts.size() - 1)) % hosts.size(), request_bytes);
}

bool host_receives(Ptr<NetDevice>, Ptr<const Packet> packet, uint16_t, const Address &)
{
	uint8_t ends[2];

	packet->CopyData(ends, sizeof(ends));
	if (packet->GetSize() == request_bytes) {
		send(ends[0], ends[1], response_bytes);
	} else {
		answered++;
		send_next_request(ends[0]);
	}
	return true;
}

bool switch_receives(Ptr<NetDevice>, Ptr<const Packet> packet, uint16_t, const Address &)
{
	uint8_t to;

	packet->CopyData(&to, sizeof(to));
	return hosts[to].switch_port->Send(ConstCast<Packet>(packet), Address(), protocol);
}

void connect(uint32_t count)
{
	Ptr<Node> the_switch = CreateObject<Node>();
	PointToPointHelper link;

	link.SetDeviceAttribute("DataRate", StringValue("800Gbps"));
	link.SetChannelAttribute("Delay", StringValue("450ns"));
	link.SetQueue("ns3::DropTailQueue", "MaxSize", StringValue("100000p"));
	link.DisableFlowControl();
	while (hosts.size() < count) {
		NetDeviceContainer ends = link.Install(CreateObject<Node>(), the_switch);

		ends.Get(0)->SetReceiveCallback(MakeCallback(host_receives));
		ends.Get(1)->SetReceiveCallback(MakeCallback(switch_receives));
		hosts.push_back({ ends.Get(0), ends.Get(1), 0 });
	}
}

void start()
{
	for (uint32_t i = 0; i < outstanding_per_host * hosts.size(); i++)
		send_next_request(i % hosts.size());
}
} // namespace

int main(int argc, char **argv)
{
	long count = argc == 3 ? std::strtol(argv[1], nullptr, 10) : 0;

	if (count < 2 || count > 256) {
		std::cerr << "usage: ns3_alltoall HOSTS(2..256) REQUESTS_PER_PAIR\n";
		return 2;
	}
	requests_per_host = std::strtoull(argv[2], nullptr, 10) * (count - 1);

	Time::SetResolution(Time::PS);
	connect(count);
	Simulator::ScheduleNow(start);
	Simulator::Run();
	Simulator::Destroy();
	std::cout << answered << '\n';
	return answered == requests_per_host * count ? 0 : 1;
}
